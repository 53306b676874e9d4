// The overlay that says where the steps are taken and why, and what each part of the work costs.

import type { PerformanceReport } from "../engine/readouts";
import type { Simulation } from "../figure/simulation";
import { fillTable } from "../tools/tool";
import { button, h, setText, throttled } from "./dom";
import { figures } from "./numbers";

const CHOICES = { auto: "Automatic", cpu: "CPU", gpu: "GPU" };
const INEXACT = "A GPU run cannot be replayed bit for bit.";
/** The number of points from which the overlay has a button. In a smaller scene only its key opens it. */
const LARGE = 10_000;

function summary({ whyCpu, device, isSoftware }: PerformanceReport): string {
  const name = [device, isSoftware && "software, so its times are no GPU's"].filter(Boolean).join(", ");
  return whyCpu ? `On the CPU. ${whyCpu}` : `On the GPU${name && ` (${name})`}. ${INEXACT}`;
}

const rowsOf = ({ step, frame }: PerformanceReport): string[][] => [
  ...step.map(([name, time]) => [name, `${figures(time, 3)} ms a step, on the GPU`]),
  ...frame.map(([name, time]) => [name, `${figures(time, 3)} ms a frame, on the CPU`]),
];

export class PerformanceOverlay {
  readonly chip = button({ class: "chip", hidden: true, "aria-expanded": "false" }, () => this.toggle());
  private readonly menu = h(
    "select",
    { "aria-label": "Take the steps on" },
    ...Object.entries(CHOICES).map(([value, label]) => h("option", { value }, label)),
  );
  private readonly summary = h("p");
  private readonly table = h("table");
  private readonly copy = button({ class: "plain" }, () => this.copyReport(), "Copy for a report");
  readonly element = h(
    "section",
    { class: "performance", hidden: true, "aria-label": "Performance" },
    h("label", {}, "Take the steps on ", this.menu),
    this.summary,
    this.table,
    this.copy,
  );

  constructor(private readonly simulation: Simulation) {
    this.menu.addEventListener("change", () => simulation.playback.attempt((core) => core.setBackend(this.menu.value)));
    simulation.on(
      "status",
      throttled(
        () => 300,
        () => this.update(),
      ),
    );
  }

  toggle(): void {
    this.element.hidden = !this.element.hidden;
    this.chip.setAttribute("aria-expanded", String(!this.element.hidden));
    setText(this.copy, "Copy for a report");
    this.update();
  }

  private read(): PerformanceReport | undefined {
    return this.simulation.core && JSON.parse(this.simulation.core.performance());
  }

  private update(): void {
    const { status, about } = this.simulation;
    if (!status || !about) return;
    this.chip.hidden = !(about.size || status.population >= LARGE || status.isOnGpu || !this.element.hidden);
    setText(this.chip, status.isOnGpu ? "On the GPU: not exactly repeatable" : "On the CPU");
    const report = !this.element.hidden && this.read();
    if (!report) return;
    if (!this.menu.matches(":focus")) this.menu.value = report.choice;
    setText(this.summary, summary(report));
    fillTable(this.table, [], rowsOf(report));
  }

  private async copyReport(): Promise<void> {
    const { status, about, engine } = this.simulation;
    const report = this.read();
    if (!report || !status || !about) return;
    const lines = [
      `${about.title}: ${status.population} points, at ${figures(100 * status.speedFraction, 3)}% of the speed asked for`,
      summary(report),
      ...rowsOf(report).map((row) => row.join(": ")),
      `Drawn with ${engine?.renderer()} in ${navigator.userAgent}`,
    ];
    try {
      await navigator.clipboard.writeText(lines.join("\n"));
      setText(this.copy, "Copied");
    } catch {
      getSelection()?.selectAllChildren(this.element);
      setText(this.copy, "Selected: press Ctrl + C");
    }
  }
}
