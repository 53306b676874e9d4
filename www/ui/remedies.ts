// Taking a remedy for a halted run, and taking it back. A figure may have no control for what the remedy changed.

import type { Remedy } from "../engine/readouts";
import type { Simulation } from "../figure/simulation";

export class Remedies {
  /** The remedies that are in force, the latest last, each with the values that it replaced. */
  private inForce: { remedy: Remedy; before: Remedy["changes"] }[] = [];

  constructor(private readonly simulation: Simulation) {
    simulation.on("load", () => {
      this.inForce = [];
    });
    simulation.on("change", () => {
      this.inForce = this.inForce.filter(({ remedy }) => this.holds(remedy));
    });
  }

  /** The latest remedy whose values the scene still has. */
  get taken(): Remedy | undefined {
    return this.inForce.at(-1)?.remedy;
  }

  take(remedy: Remedy): void {
    const before = Object.fromEntries(Object.keys(remedy.changes).map((path) => [path, this.simulation.value(path)]));
    // A second remedy on the same values stands for both, so that going back leads to the scene as it was.
    const earlier = this.inForce.find((known) => Object.keys(known.before).join() === Object.keys(before).join());
    const replaces = earlier?.remedy.replaces ?? remedy.replaces;
    this.inForce.push({ remedy: { ...remedy, replaces }, before: earlier?.before ?? before });
    this.restartWith(remedy.changes);
  }

  undo(): void {
    const latest = this.inForce.pop();
    if (latest) this.restartWith(latest.before);
  }

  private restartWith(changes: Remedy["changes"]): void {
    this.simulation.playback.attempt((core) => core.restartWithAll(JSON.stringify(changes)));
  }

  private holds({ changes }: Remedy): boolean {
    try {
      return Object.entries(changes).every(([path, value]) => this.simulation.value(path) === value);
    } catch {
      // The body that had the value has been deleted.
      return false;
    }
  }
}
