// Keeps a large scene to a size that this device can run. One that a link or the user chose is only offered a smaller one.

import type { NumberControl } from "../engine/readouts";
import type { Simulation } from "./simulation";

/** A run is too slow once it has kept less than this share of its speed for so many milliseconds. */
const SLOW = 0.75;
const PATIENCE = 1500;
/** After this many seconds of a run, starting it again unasked would lose more than it gains. */
const EARLY = 8;

export class Sizer {
  /** The size that is on offer. */
  offer?: number;
  /** The last size that was chosen for the user, if the present one was. */
  private chosen?: number;
  private slowSince = Infinity;

  constructor(private readonly simulation: Simulation) {
    simulation.on("load", () => {
      this.chosen = simulation.about?.size?.isShared ? undefined : (this.control()?.value ?? undefined);
      this.offer = undefined;
    });
    simulation.on("change", () => {
      [this.offer, this.slowSince] = [undefined, Infinity];
    });
    simulation.on("status", () => this.watch());
  }

  private control(): NumberControl | undefined {
    const { controls = [], size } = this.simulation.about ?? {};
    return controls.find((control) => control.path === size?.path) as NumberControl | undefined;
  }

  private watch(): void {
    const [{ status, about }, control] = [this.simulation, this.control()];
    if (!status || !about || !control?.value) return;
    const isSlow = status.playing && status.pace < SLOW && control.value > control.min;
    this.slowSince = isSlow ? Math.min(this.slowSince, performance.now()) : Infinity;
    if (performance.now() - this.slowSince < PATIENCE) return;
    this.offer = Math.max(control.min, 2 * Math.round(control.value / 4));
    if (control.value === this.chosen && status.time < EARLY * about.speed) {
      this.chosen = this.offer;
      this.accept();
    }
  }

  accept(): void {
    const [size, path] = [this.offer, this.control()?.path];
    [this.offer, this.slowSince] = [undefined, Infinity];
    if (size && path) this.simulation.attempt((core) => core.restartWith(path, String(size)));
  }
}
