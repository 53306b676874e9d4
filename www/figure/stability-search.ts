// The stability of a figure's scene, worked out when it is first asked for.

import type { Core } from "../engine/loader";
import type { StabilityReport } from "../engine/readouts";
import { SLICE } from "./waiting";

export class StabilitySearch {
  /** It is `null` while it is being worked out. */
  private known?: StabilityReport | null;

  /** `core` throws if no scene is loaded. */
  constructor(
    private readonly core: () => Core,
    private readonly found: () => void,
  ) {}

  /** Nothing until it is known. Asking starts the search, which a large scene spreads over many frames. */
  report(): StabilityReport | undefined {
    if (this.known === undefined) this.search();
    return this.known ?? undefined;
  }

  /** For when the scene has changed. A search that is under way follows the change by itself. */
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
