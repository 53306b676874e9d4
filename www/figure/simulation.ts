// One figure's run, as the rest of the page uses it. It wraps the engine's figure, and knows nothing of the DOM.

import { type Core, type Engine, importCourse, loadEngine } from "../engine/loader";
import type { About, Control, ControlSpec, Snapshot, Status } from "../engine/readouts";
import { Analysis } from "./analysis";
import { SceneFiles } from "./scene-files";
import { fromLink, type SceneFile, withAbsoluteSource } from "./sources";
import { Textures } from "./textures";
import { Topics } from "./topics";
import { aMoment, breathe, Settling, SLICE } from "./waiting";

export interface Request {
  /** A link's fragment. Without a `file` it must name a scene. */
  fragment: string | Promise<string>;
  file?: SceneFile | Promise<SceneFile>;
  paused: boolean;
  /** Whether it waits for what was asked before it. Otherwise it overtakes all of that. */
  inTurn?: boolean;
  /** Called once the scene has proved good, just before it is shown. */
  accepted(): void;
}

/** What is wrong with a scene's text. */
export interface Mistake {
  path: string;
  line: number | null;
  message: string;
}

/** Something that the user can do about an error. */
export interface Offer {
  label: string;
  act(): void;
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export class Simulation extends Topics {
  engine?: Engine;
  core?: Core;
  about?: About;
  status?: Status;
  error = "";
  /** What the user can do about the present error. */
  offered?: Offer;
  /** The file of the scene that is shown. */
  file?: SceneFile;
  /** The file that would not open, for as long as its error shows. */
  refused?: SceneFile;
  /** How far a replay has been worked out, from 0 to 1, while that goes on. */
  progress?: number;
  /** What the user last asked for. A run that has halted is not playing, but starts again when it is reset. */
  wantsToPlay = false;
  speed = 1;
  files = new SceneFiles();
  textures = new Textures();
  /** The OBJ files that the text last given to `edit` names, and that are not at hand. */
  missingMeshes: string[] = [];
  readonly analysis: Analysis = new Analysis(
    () => this.loaded(),
    () => this.emit("analysis"),
  );
  readonly settling: Settling = new Settling(() => this.core?.settle() ?? true);

  private linkWarnings: string[] = [];
  /** Commands wait here for the load and the commands before them. */
  private queue: Promise<unknown> = Promise.resolve();
  private latest?: Promise<void>;
  private playOnLoad = false;
  /** These count, so that a load, a replay and a piece of long work can each tell when it is out of date. */
  private overtakes = 0;
  private scenes = 0;
  private works = 0;
  private working = false;

  get warnings(): string[] {
    return [...this.linkWarnings, ...(this.about?.warnings ?? []), ...this.textures.warnings];
  }

  report(error: unknown): void {
    const message = messageOf(error);
    if (message === this.error) return;
    this.error = message;
    this.offered = this.refused = undefined;
    this.emit("notice");
  }

  /** Puts a button beside the present error. */
  offer(offer: Offer): void {
    this.offered = offer;
    this.emit("notice");
  }

  /** Shows another scene. If that fails, the old one stays just as it was. */
  open(request: Request): Promise<void> {
    const overtakes = request.inTurn ? this.overtakes : ++this.overtakes;
    const isWanted = (): boolean => overtakes === this.overtakes;
    this.playOnLoad = !request.paused;
    if (!this.about) this.wantsToPlay = this.playOnLoad;
    const turn = request.inTurn ? this.queue : Promise.resolve();
    let fetched: SceneFile | undefined;
    const fetchAndOpen = async (): Promise<void> => {
      // The scene and the engine are fetched side by side.
      const resolved = Promise.resolve(request.fragment).then(withAbsoluteSource);
      const [engine, fragment, file] = await Promise.all([
        loadEngine(),
        resolved,
        request.file ?? resolved.then(fromLink),
      ]);
      fetched = file;
      await this.openNow(engine, fragment, file, request, isWanted);
    };
    const opening: Promise<void> = turn
      .then(fetchAndOpen)
      .then(
        () => isWanted(),
        (error: unknown) => {
          if (!isWanted()) return false;
          this.report(error);
          this.refused = fetched;
          throw error;
        },
      )
      // Whoever waited for a load that was overtaken gets the outcome of the one that overtook it.
      .then((wasShown) => (wasShown || this.latest === opening ? undefined : this.latest));
    if (!request.inTurn) this.latest = opening;
    this.queue = opening.catch(() => undefined).then(() => isWanted() && this.emit("settled"));
    return opening;
  }

  private async openNow(
    engine: Engine,
    fragment: string,
    file: SceneFile,
    request: Request,
    isWanted: () => boolean,
  ): Promise<void> {
    const imported = engine.isCourseFile(file.contents) ? await importCourse(file.contents, file.name) : undefined;
    if (!isWanted()) return;
    if (!this.core) {
      [this.engine, this.core] = [engine, new engine.Figure()];
      this.emit("core");
    }
    const core = this.core;
    const load = (): { wanted?: string[]; warnings?: string[] } =>
      JSON.parse(core.load(fragment, file.contents, file.name, imported));
    const files = new SceneFiles(file.source, file.held);
    let { wanted, warnings } = load();
    if (wanted) {
      for (const path of wanted) await files.findMesh(path);
      if (!isWanted()) return;
      for (const path of new Set(wanted)) core.offerMesh(path, files.meshAt(path));
      ({ warnings } = load());
    }
    this.linkWarnings = [...(warnings ?? []), ...(file.warning ? [file.warning] : [])];
    const [scene, steps] = [++this.scenes, core.replaySteps()];
    this.stopWork();
    this.error = "";
    this.offered = this.refused = undefined;
    this.file = file;
    this.files = files;
    this.missingMeshes = [];
    this.textures = new Textures();
    this.wantsToPlay = this.playOnLoad && steps === undefined;
    request.accepted();
    core.setSpeed(this.speed);
    this.refresh("load");
    await this.findTextures();
    if (steps !== undefined && scene === this.scenes) await this.replay(steps);
    if (scene === this.scenes) this.follow();
  }

  private async replay(steps: number): Promise<void> {
    const done = await this.work(
      (core) => core.finishReplay(),
      () => {
        this.progress = (this.status?.steps ?? 0) / steps;
        this.emit("notice");
      },
    );
    const mismatch = done && this.core?.replayMismatch();
    if (mismatch) this.linkWarnings.push(mismatch);
    else if (done) await this.work((core) => core.playOutReplay());
    this.progress = undefined;
    this.emit("notice");
  }

  /** Loads the textures that are still missing. */
  async findTextures(): Promise<void> {
    const { textures, files } = this;
    const core = (): Core | undefined => (textures === this.textures ? this.core : undefined);
    await this.findFiles(() => textures.find(this.about?.textures ?? [], core, files));
    if (core()) this.emit("notice");
  }

  /** Makes a search for some of the scene's files, and tells those who listen if it has found any. */
  private async findFiles(search: () => Promise<unknown>): Promise<void> {
    const { files } = this;
    const before = files.revision;
    await search();
    if (files === this.files && files.revision !== before) this.emit("files");
  }

  /** Takes files from the user in place of images and meshes that are missing or broken, by their paths. */
  async supply(found: [path: string, file: Blob][]): Promise<void> {
    const { files } = this;
    await this.findFiles(() => Promise.all(found.map(([path, file]) => files.put(path, file))));
    await this.findTextures();
  }

  /** Reads the engine's readouts again, and tells those who listen. `news` says that the scene's part is out of date. */
  refresh(news?: "load" | "change"): void {
    if (!this.core || (!this.about && news !== "load")) return;
    const before = this.status;
    this.status = JSON.parse(this.core.status());
    const isChanged = news || this.status?.revision !== before?.revision;
    if (isChanged || this.status?.halt !== before?.halt) this.analysis.forget();
    if (isChanged) {
      this.about = JSON.parse(this.core.about());
      if (news === "load") this.emit("load");
      this.emit("change");
    }
    this.emit("status");
  }

  private loaded(): Core {
    if (this.core && this.about) return this.core;
    throw new Error(this.error || "No scene is loaded.");
  }

  /** Does something once all that was asked before it is done. */
  enqueue<T>(action: (core: Core) => T | Promise<T>): Promise<T> {
    const outcome = this.queue.then(() => action(this.loaded()));
    this.queue = outcome.catch(() => undefined);
    return outcome;
  }

  /** Does something at once for the user, who sees any error in the figure. Returns whether it went well. */
  attempt(action: (core: Core) => void): boolean {
    try {
      action(this.loaded());
      this.report("");
      return true;
    } catch (error) {
      this.report(error);
      return false;
    } finally {
      this.follow();
    }
  }

  /** Makes the engine play or not, as the user wants. */
  private follow(): void {
    if (!this.working) this.core?.setPlaying(this.wantsToPlay);
    this.refresh();
  }

  private stopWork(): void {
    this.works++;
    this.working = false;
    this.core?.setPlaying(false);
  }

  /** Sets a goal and steps to it in slices. Returns false if other work took over first. */
  private async work(begin: (core: Core) => void, onSlice?: () => void): Promise<boolean> {
    this.stopWork();
    const work = this.works;
    this.working = true;
    begin(this.loaded());
    while (!this.loaded().work(SLICE)) {
      this.refresh();
      onSlice?.();
      await (this.status?.isOnGpu ? aMoment() : breathe());
      if (work !== this.works) return false;
    }
    this.working = false;
    this.follow();
    return true;
  }

  setPlaying(playing: boolean): void {
    this.wantsToPlay = this.playOnLoad = playing;
    this.follow();
  }

  /** What the play button does. From the end of a run there is nowhere to go but back to the start. */
  toggle(): void {
    const wasPlaying = this.working || this.status?.playing === true;
    if (this.status?.isOver) this.reset();
    this.stopWork();
    this.setPlaying(!wasPlaying);
  }

  setSpeed(speed: number): void {
    this.speed = speed;
    this.core?.setSpeed(speed);
    this.emit("view");
  }

  reset(): void {
    this.stopWork();
    this.attempt((core) => core.reset());
  }

  step(): void {
    this.wantsToPlay = false;
    if (this.about) this.work((core) => core.allowOneStep());
  }

  /** Pauses, and shows one statement of the next step in the picture, or none. */
  walk(index?: number): void {
    this.stopWork();
    this.wantsToPlay = false;
    this.attempt((core) => core.walk(index));
  }

  /** Runs to the present again, so that a new plot has its past. */
  rerun(): void {
    this.work((core) => core.rerun());
  }

  /** Starts again with a value set, and throws if it cannot be. */
  restartWith(path: string, value: unknown): void {
    this.loaded().restartWith(path, JSON.stringify(value));
    this.stopWork();
    this.setPlaying(true);
  }

  async seek(time: number): Promise<void> {
    this.wantsToPlay = false;
    if (this.about) await this.work((core) => core.seek(time));
  }

  async advance(seconds: number): Promise<void> {
    const done = await this.work((core) => core.allow(seconds));
    if (!done) throw new Error("The run was paused, reset or replaced before it had advanced that far.");
    if (this.status?.halt) throw new Error(this.status.halt);
  }

  /** Sets a value in the present state, and throws if it cannot. */
  async set(path: string, value: unknown): Promise<void> {
    const exact = (_: string, part: unknown): unknown =>
      typeof part === "number" && !Number.isFinite(part) ? String(part) : part;
    await this.settling.result(() => this.loaded().set(path, JSON.stringify(value ?? null, exact), false));
    this.follow();
    if (path.startsWith("materials")) await this.findTextures();
  }

  /** Becomes the scene of a text, and goes on running if it can. Meshes that are not at hand are looked for, for the next try. */
  edit(text: string): Mistake | undefined {
    const { files } = this;
    const before = JSON.stringify(this.about?.textures);
    const missing = new Set<string>();
    const mistake = this.loaded().edit(text, (path: string) => {
      if (!files.meshAt(path)) missing.add(path);
      return files.meshAt(path);
    });
    this.missingMeshes = [...missing];
    this.stopWork();
    this.follow();
    this.findFiles(() => Promise.all(this.missingMeshes.map((path) => files.findMesh(path))));
    if (JSON.stringify(this.about?.textures) !== before) this.findTextures();
    return mistake ? JSON.parse(mistake) : undefined;
  }

  /** What a control does. One that has to wait counts as having gone well. */
  slide(path: string, value: unknown): boolean {
    let wentWell = true;
    this.settling.after(() => {
      wentWell = this.attempt((core) => core.set(path, JSON.stringify(value), true));
    }, path);
    return wentWell;
  }

  /** Makes the simple particle at a pixel special. */
  promote(x: number, y: number, slop: number): void {
    this.settling.after(() => this.attempt((core) => core.promote(x, y, slop)));
  }

  /** A value of the scene as it is written, or its default. */
  value<T>(path: string): T {
    return JSON.parse(this.loaded().value(path));
  }

  /** Moves the camera. */
  look(move: (core: Core) => void): void {
    if (this.core) move(this.core);
    this.emit("view");
  }

  /** A range that is left open is about the value that the scene opened with, or with `isFresh` the present one. */
  control(spec: ControlSpec, isFresh = false): Control {
    return JSON.parse(this.loaded().control(JSON.stringify(spec), isFresh));
  }

  snapshot(bodies: string): Promise<Snapshot> {
    return this.settling.result(() => JSON.parse(this.loaded().snapshot(bodies)));
  }

  /** `page` is a fragment of the page's own keys. */
  link(page: string, replay: boolean): { fragment: string; cautions: string[] } {
    return JSON.parse(this.loaded().link(page, replay));
  }

  /** Gives the engine its memory back. The simulation can be opened again. */
  close(): void {
    this.overtakes++;
    this.scenes++;
    this.latest = undefined;
    this.stopWork();
    this.core?.free();
    this.core = this.about = this.status = undefined;
    this.file = undefined;
    this.files = new SceneFiles();
    this.textures = new Textures();
  }
}
