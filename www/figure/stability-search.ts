// The search for the stability report of a figure's scene, which begins when the report is first asked for.

import type { Core } from "../engine/loader";
import type { StabilityReport } from "../engine/readouts";
import { SLICE } from "./waiting";

export class StabilitySearch {
  /** The report. It is null during the search, and undefined before the search has begun. */
  private known?: StabilityReport | null;

  /** `core` throws if no scene is loaded. `found` is called when the report becomes known. */
  constructor(
    private readonly core: () => Core,
    private readonly found: () => void,
  ) {}

  /** The report, or undefined until it is known. Asking starts the search, which a large scene spreads over many frames. */
  report(): StabilityReport | undefined {
    if (this.known === undefined) this.search();
    return this.known ?? undefined;
  }

  /** Drops the report after a change of the scene. A search that is under way follows the change by itself. */
  forget(): void {
    if (this.known) this.known = undefined;
  }

  private async search(): Promise<void> {
    this.known = null;
    let report: string | undefined;
    try {
      while (!report) {
        await new Promise((resolve) => setTimeout(resolve, SLICE));
        report = this.core().stability(SLICE);
      }
    } catch {
      // The figure was closed, or what was set during the run leaves the scene with no valid start.
    }
    this.known = report ? JSON.parse(report) : undefined;
    if (report) this.found();
  }
}
