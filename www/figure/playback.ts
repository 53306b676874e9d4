// Playback: playing, pausing and the speed, and stepping to a goal such as a time that is sought.
//
// Whether a figure is playing is known only to the engine, and `isPlaying` asks it. What the page keeps is what the user
// has requested, which can be said before the engine has loaded, and which outlasts a seek or the end of a run.

import type { Core } from "../engine/loader";
import type { EngineFigure } from "./engine-figure";
import { SLICE, waitForGpu, yieldToPage } from "./waiting";

export class Playback {
  /** The playback speed, as a multiple of the scene's own. */
  speed = 1;
  /** Whether the user wants the present scene to play, and whether the scene that is being loaded is to. */
  private readonly requested = { present: false, next: false };
  /** The identity of the stepping to a goal that is under way. The engine does not play while there is one. */
  private task?: object;

  constructor(private readonly figure: EngineFigure) {}

  /** Whether the run is following the clock. */
  get isPlaying(): boolean {
    return this.figure.core?.isPlaying() ?? false;
  }

  /** Whether the user last asked to play. A run that is over is not playing, but plays again once it is reset. */
  get isRequested(): boolean {
    return this.requested.present;
  }

  /** Asks to play or to pause. The request also holds for a scene that is still being loaded. */
  request(play: boolean): void {
    this.requested.present = this.requested.next = play;
    this.applyRequest();
  }

  /** Asks to play or to pause the scene that has begun to load. */
  requestForNextScene(play: boolean): void {
    this.requested.next = play;
    if (!this.figure.about) this.requested.present = play;
  }

  /** Takes up the request for a scene that has just loaded. A scene that has a replay waits at the replay's end. */
  startScene(hasReplay: boolean): void {
    this.interrupt();
    this.requested.present = this.requested.next && !hasReplay;
  }

  /** Makes the engine play or pause as the user has requested, and reads its readouts again. */
  applyRequest(): void {
    if (!this.task) this.figure.core?.setPlaying(this.requested.present);
    this.figure.refresh();
  }

  /** Pauses the engine and abandons any stepping to a goal, but keeps the user's request. */
  interrupt(): void {
    this.task = undefined;
    this.figure.core?.setPlaying(false);
  }

  /** Sets a goal with `begin`, and steps to it in slices. Returns false if it was interrupted first. */
  async stepToGoal(begin: (core: Core) => void, onSlice?: () => void): Promise<boolean> {
    const { figure } = this;
    const task = {};
    this.interrupt();
    this.task = task;
    begin(figure.loaded());
    while (!figure.loaded().work(SLICE)) {
      figure.refresh();
      onSlice?.();
      await (figure.status?.isOnGpu ? waitForGpu() : yieldToPage());
      if (task !== this.task) return false;
    }
    this.task = undefined;
    this.applyRequest();
    return true;
  }

  /** Does something at once for the user, who sees any error in the figure. Returns whether it succeeded. */
  attempt(action: (core: Core) => void): boolean {
    const { figure } = this;
    try {
      action(figure.loaded());
      figure.messages.report("");
      return true;
    } catch (error) {
      figure.messages.report(error);
      return false;
    } finally {
      this.applyRequest();
    }
  }

  /** Does what the play button does. A run that is over goes back to its start. */
  toggle(): void {
    const wasMoving = this.task !== undefined || this.isPlaying;
    if (this.figure.status?.isOver) this.reset();
    this.interrupt();
    this.request(!wasMoving);
  }

  setSpeed(speed: number): void {
    this.speed = speed;
    this.figure.core?.setSpeed(speed);
    this.figure.emit("view");
  }

  /** Goes back to time 0, keeping the values that were set. */
  reset(): void {
    this.interrupt();
    this.attempt((core) => core.reset());
  }

  /** Pauses, and takes one step. */
  step(): void {
    this.requested.present = false;
    if (this.figure.about) this.stepToGoal((core) => core.allowOneStep());
  }

  /** Pauses, and shows the statement of the next step that has this index. With no index, the walk ends. */
  walk(index?: number): void {
    this.interrupt();
    this.requested.present = false;
    this.attempt((core) => core.walk(index));
  }

  /** Runs from time 0 to the present again, so that a new plot has its past. */
  rerun(): void {
    this.stepToGoal((core) => core.rerun());
  }

  /** Pauses at a time, in seconds, that the run has already reached. */
  async seek(time: number): Promise<void> {
    this.requested.present = false;
    if (this.figure.about) await this.stepToGoal((core) => core.seek(time));
  }

  /** Steps through this many simulated seconds. It rejects if the run halts or is interrupted. */
  async advance(seconds: number): Promise<void> {
    const isDone = await this.stepToGoal((core) => core.allow(seconds));
    if (!isDone) throw new Error("The run was paused, reset or replaced before it had advanced that far.");
    if (this.figure.status?.halt) throw new Error(this.figure.status.halt);
  }
}
