// Shrinks a large scene until this device can run it. If a link or the user chose the size, a smaller size is only offered.

import type { NumberControl } from "../engine/types";
import type { Simulation } from "./simulation";

/** The fraction of the requested speed below which a run is slow. */
const SLOW_FRACTION = 0.75;
/** The number of slow intervals in a row after which the scene is too large. */
const SLOW_INTERVALS = 2;
/** The length of an interval over which the speed is measured, in milliseconds. */
const INTERVAL = 1000;
/** The number of first steps that are not timed. A GPU takes no more while it spends seconds building its kernels. */
const FIRST_STEPS = 4;
/** The seconds of playback after which a restart that was not asked for would lose more than it gains. */
const EARLY = 8;

export class Sizer {
  /** The smaller size that is offered to the user, if any. */
  offer?: number;
  /** The present size, if it was chosen automatically. */
  private chosen?: number;
  /** The start of the interval over which the run's speed is being measured: on the clock in ms, and in the run in s. */
  private interval?: { clock: number; time: number };
  private slowIntervals = 0;

  constructor(private readonly simulation: Simulation) {
    simulation.on("load", () => {
      this.chosen = simulation.about?.size?.isShared ? undefined : (this.control()?.value ?? undefined);
      this.offer = undefined;
    });
    simulation.on("change", () => this.forget());
    simulation.on("status", () => this.watch());
  }

  private forget(): void {
    this.offer = undefined;
    this.interval = undefined;
    this.slowIntervals = 0;
  }

  private control(): NumberControl | undefined {
    const { controls = [], size } = this.simulation.about ?? {};
    return controls.find((control) => control.path === size?.path) as NumberControl | undefined;
  }

  private watch(): void {
    const { status, about } = this.simulation;
    const control = this.control();
    if (!status || !about || !control?.value) return;
    const { interval } = this;
    const now = { clock: performance.now(), time: status.time };
    const isTimed = this.simulation.playback.isPlaying && status.steps > FIRST_STEPS && control.value > control.min;
    if (isTimed && interval && now.clock - interval.clock < INTERVAL) return;
    this.interval = isTimed ? now : undefined;
    if (!isTimed || !interval) return;
    const asked = ((now.clock - interval.clock) / 1000) * about.speed * this.simulation.playback.speed;
    this.slowIntervals = now.time - interval.time < SLOW_FRACTION * asked ? this.slowIntervals + 1 : 0;
    this.offer =
      this.slowIntervals < SLOW_INTERVALS ? undefined : Math.max(control.min, 2 * Math.round(control.value / 4));
    if (this.offer && control.value === this.chosen && status.time < EARLY * about.speed) {
      this.chosen = this.offer;
      this.accept();
    }
  }

  /** Starts the scene again at the size that is offered. */
  accept(): void {
    const size = this.offer;
    const path = this.control()?.path;
    this.forget();
    if (size && path) this.simulation.playback.attempt((core) => core.restartWith(path, String(size)));
  }
}
