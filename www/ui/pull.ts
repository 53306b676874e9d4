// Pulling the selected body by keyboard, as a pointer would.

import { Projection } from "../design/projection";
import type { Simulation } from "../figure/simulation";
import type { Pixel } from "./pixels";

/** Which way each key moves the hand, on the screen. */
export const PULLS: Record<string, Pixel> = { i: [0, -1], j: [-1, 0], k: [0, 1], l: [1, 0] };
/** The pixels by which the hand moves when a key goes down. */
const FIRST_MOVE = 40;
/** The pixels by which the hand moves each time that a key repeats. */
const REPEAT_MOVE = 6;

/** The hand, which is the user's pull on a body, as the keyboard moves it. */
export class KeyboardHand {
  private readonly keys = new Set<string>();
  private place?: Pixel;

  constructor(private readonly simulation: Simulation) {}

  /** Takes hold of the selected body, or else of the first, and pulls it further. */
  press(key: string): void {
    const [x, y] = PULLS[key] ?? [0, 0];
    const by = this.keys.has(key) ? REPEAT_MOVE : FIRST_MOVE;
    this.keys.add(key);
    this.simulation.readback.after(() => {
      const from = this.keys.size > 0 && (this.place ?? this.grasp());
      if (!from) return;
      this.place = [from[0] + by * x, from[1] + by * y];
      // A pull is a force, and a force needs time to act.
      if (!this.simulation.playback.isRequested) this.simulation.playback.request(true);
      this.simulation.core?.drag(...this.place);
    });
  }

  /** Notes that a key is up, or with no key that all are. The body is released once no key is held. */
  lift(key?: string): void {
    if (key === undefined) this.keys.clear();
    else this.keys.delete(key);
    if (this.keys.size > 0 || !this.place) return;
    this.place = undefined;
    this.simulation.core?.release();
  }

  /** Takes hold of the selected body, and returns its place in the picture if that succeeds. */
  private grasp(): Pixel | undefined {
    const { simulation } = this;
    const { core } = simulation;
    if (!core || !simulation.about) return undefined;
    simulation.refresh();
    if (!simulation.status?.selected) core.selectNext(1);
    simulation.refresh();
    const position = simulation.status?.selected?.state.position;
    const place = position && new Projection(JSON.parse(core.cameraView())).project(position);
    // The picture lags the body by up to a step.
    return place && core.press(...place, FIRST_MOVE) ? place : undefined;
  }
}
