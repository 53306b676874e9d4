// Keeps a large scene to a size that this device can run. One that a link or the user chose is only offered a smaller one.

import type { NumberControl } from "../engine/types";
import type { Simulation } from "./simulation";

/** A run is too slow once it has kept less than this share of its speed in so many spells in a row, each of so many milliseconds. */
const SLOW = 0.75;
const SPELLS = 2;
const SPELL = 1000;
/** A GPU takes seconds to build its kernels, and is given no more steps than this until it has. */
const FIRST_STEPS = 4;
/** After this many seconds of a run, starting it again unasked would lose more than it gains. */
const EARLY = 8;

export class Sizer {
  /** The size that is on offer. */
  offer?: number;
  /** The last size that was chosen for the user, if the present one was. */
  private chosen?: number;
  /** When the present spell began, on the clock and in the run. */
  private spell?: { clock: number; time: number };
  private slowSpells = 0;

  constructor(private readonly simulation: Simulation) {
    simulation.on("load", () => {
      this.chosen = simulation.about?.size?.isShared ? undefined : (this.control()?.value ?? undefined);
      this.offer = undefined;
    });
    simulation.on("change", () => this.forget());
    simulation.on("status", () => this.watch());
  }

  private forget(): void {
    [this.offer, this.spell, this.slowSpells] = [undefined, undefined, 0];
  }

  private control(): NumberControl | undefined {
    const { controls = [], size } = this.simulation.about ?? {};
    return controls.find((control) => control.path === size?.path) as NumberControl | undefined;
  }

  private watch(): void {
    const [{ status, about }, control] = [this.simulation, this.control()];
    if (!status || !about || !control?.value) return;
    const [{ spell }, now] = [this, { clock: performance.now(), time: status.time }];
    const isTimed = this.simulation.playback.isPlaying && status.steps > FIRST_STEPS && control.value > control.min;
    if (isTimed && spell && now.clock - spell.clock < SPELL) return;
    this.spell = isTimed ? now : undefined;
    if (!isTimed || !spell) return;
    const asked = ((now.clock - spell.clock) / 1000) * about.speed * this.simulation.playback.speed;
    this.slowSpells = now.time - spell.time < SLOW * asked ? this.slowSpells + 1 : 0;
    this.offer = this.slowSpells < SPELLS ? undefined : Math.max(control.min, 2 * Math.round(control.value / 4));
    if (this.offer && control.value === this.chosen && status.time < EARLY * about.speed) {
      this.chosen = this.offer;
      this.accept();
    }
  }

  accept(): void {
    const [size, path] = [this.offer, this.control()?.path];
    this.forget();
    if (size && path) this.simulation.playback.attempt((core) => core.restartWith(path, String(size)));
  }
}
