// The engine's figure as the page holds it: the wasm handle, the latest readouts, and the questions that it answers.

import type { Core, Engine } from "../engine/loader";
import type { About, Control, SharedLink, Snapshot, Status } from "../engine/readouts";
import type { Control as ControlSpec } from "../generated/scene";
import { Messages } from "./messages";
import { StabilitySearch } from "./stability-search";
import { Topics } from "./topics";
import { Readback } from "./waiting";

export class EngineFigure extends Topics {
  /** The wasm module, once it has loaded. */
  engine?: Engine;
  /** The handle on the figure in the wasm module. */
  core?: Core;
  /** The description of the open scene. It is undefined while no scene is open. */
  about?: About;
  /** The status of the open scene's runs, as of the last `refresh`. */
  status?: Status;
  readonly messages: Messages = new Messages(this);
  readonly readback: Readback = new Readback(() => this.core?.readBack() ?? true);
  readonly stability: StabilitySearch = new StabilitySearch(
    () => this.loaded(),
    () => this.emit("analysis"),
  );

  /** The handle on the engine's figure, which is made at the first call. */
  connect(engine: Engine): Core {
    if (!this.core) {
      this.engine = engine;
      this.core = new engine.Figure();
      this.emit("core");
    }
    return this.core;
  }

  /** Frees the engine's figure. */
  protected disconnect(): void {
    this.core?.free();
    this.core = this.about = this.status = undefined;
  }

  /** The handle on the engine's figure. It throws if no scene is loaded. */
  loaded(): Core {
    if (this.core && this.about) return this.core;
    throw new Error(this.messages.error || "No scene is loaded.");
  }

  /** Reads the readouts again, and tells the listeners. A `cause` means that `about` is out of date too. */
  refresh(cause?: "load" | "change"): void {
    if (!this.core || (!this.about && cause !== "load")) return;
    const before = this.status;
    this.status = JSON.parse(this.core.status());
    const isChanged = cause || this.status?.revision !== before?.revision;
    if (isChanged || this.status?.halt !== before?.halt) this.stability.forget();
    if (isChanged) {
      this.about = JSON.parse(this.core.about());
      if (cause === "load") this.emit("load");
      this.emit("change");
    }
    this.emit("status");
  }

  /** The value at a path of the scene as it is written, or else its default. */
  value<T>(path: string): T {
    return JSON.parse(this.loaded().value(path));
  }

  /**
   * Describes a control. A range that `spec` leaves open is chosen around the value that the scene opened with, or with
   * `isFresh` around the present value.
   */
  control(spec: ControlSpec, isFresh = false): Control {
    return JSON.parse(this.loaded().control(JSON.stringify(spec), isFresh));
  }

  snapshot(bodies: string): Promise<Snapshot> {
    return this.readback.result(() => JSON.parse(this.loaded().snapshot(bodies)));
  }

  /** The link to what is shown. `page` is a fragment of the page's own keys. */
  link(page: string, replay: boolean): SharedLink {
    return JSON.parse(this.loaded().link(page, replay));
  }

  /** Makes a `move` of the camera, and tells the listeners. */
  moveCamera(move: (core: Core) => void): void {
    if (this.core) move(this.core);
    this.emit("view");
  }
}
