// The panel beside the picture. The full page has its tools in tabs, and a figure has those that it asks for.

import type { About, Readings } from "../engine/readouts";
import type { Presentation } from "../figure/fragment";
import type { Simulation } from "../figure/simulation";
import { allPlots, plotName, xPathOf } from "../plots/recorded";
import { plotView } from "../plots/view";
import { compare } from "../tools/compare";
import { explain } from "../tools/explain";
import { answer, measurements, newPlot, source } from "../tools/readouts";
import { stability } from "../tools/stability";
import { study } from "../tools/study";
import type { Tool } from "../tools/tool";
import { allControls, controlName, controls, findControl } from "./controls";
import { h, throttled } from "./dom";
import { ledger } from "./ledger";
import { tabList } from "./roving";
import { capitalised } from "./words";

/** The tools that a figure can list among its plots, by name. The last four are also tabs of the full page. */
export const TOOLS: Record<string, (simulation: Simulation) => Tool> = {
  ledger,
  measurements,
  compare,
  study,
  stability,
  explain,
};
const TABS = ["plots", "compare", "study", "stability", "explain"];

/** The names of the plots and tools that a figure shows by default. */
export const defaultReadouts = (about: About): string[] => [
  ...(about.measurements.length > 0 ? ["measurements"] : []),
  ...about.histograms.map(({ id }) => id),
  ...about.plots.map(plotName),
];

export class Panel {
  readonly element = h("div", { class: "panel", role: "group", "aria-label": "Settings and readouts" });
  /** The parts that have been made. Each is kept while it fits the scene, so that a slider in use, an edit or a study stays. */
  private readonly made = new Map<string, Tool>();
  private shown: Tool[] = [];
  private readonly tabs = tabList("Tools", TABS.map(capitalised), (index) =>
    this.simulation.editor.slide("view.tool", TABS[index]),
  );
  /** How long the last drawing took, in milliseconds. A large scene's ledger is slow, and is then read less often. */
  private drawingTime = 0;
  readonly redraw = throttled(
    () => Math.min(Math.max(50, 12 * this.drawingTime), 1000),
    () => this.draw(),
  );

  constructor(
    private readonly simulation: Simulation,
    private readonly presentation: () => Presentation,
  ) {
    simulation.on("load", () => this.made.clear());
    simulation.on("change", () => this.arrange());
    simulation.on("analysis", () => this.arrange());
    let wasPlaying = false;
    simulation.on("status", () => {
      const isPlaying = simulation.playback.isPlaying;
      // A slow panel is drawn seldom while the run plays, and a pause must not wait for its next turn.
      if (wasPlaying && !isPlaying) this.draw();
      else this.redraw();
      wasPlaying = isPlaying;
    });
  }

  private part(key: unknown[], make: () => Tool): Tool {
    const name = JSON.stringify(key);
    const tool = this.made.get(name) ?? make();
    this.made.set(name, tool);
    return tool;
  }

  private readout(name: string, about: About, isFull: boolean): Tool {
    const known = allPlots(about).map(plotName);
    const plot = allPlots(about)[known.indexOf(name)];
    return this.part([name, plot && [known.indexOf(name), about.plots.length, xPathOf(plot), isFull]], () => {
      const chart = plotView(name, this.simulation, isFull);
      if (chart) return { element: chart.element, charts: [chart] };
      const mistake = `There is no plot "${name}". The choices are: ${[...known, ...Object.keys(TOOLS)].join(", ")}.`;
      return (
        (Object.hasOwn(TOOLS, name) && TOOLS[name]?.(this.simulation)) || {
          element: h("p", { class: "mistake" }, mistake),
        }
      );
    });
  }

  private parts(about: About): Tool[] {
    const { simulation } = this;
    const { ui, ...chosen } = this.presentation();
    if (ui === "canvas") return [];
    const isFull = ui === "full";
    const names = chosen.controls ?? (isFull ? allControls(about) : about.controls.map(controlName));
    const shape = (name: string): unknown => {
      try {
        return { ...findControl(name, simulation), value: 0 };
      } catch {
        return name;
      }
    };
    const top = [
      ...(names.length > 0 || isFull
        ? [
            this.part([names.map(shape), isFull, about.mixesMethods], () =>
              controls(names, simulation, isFull && about.isRandom),
            ),
          ]
        : []),
      ...(about.answer ? [this.part(["answer", isFull], () => answer(!isFull))] : []),
    ];
    const readouts = (names: string[]): Tool[] => [...new Set(names)].map((name) => this.readout(name, about, isFull));
    if (!isFull) return [...top, ...readouts(chosen.plots ?? defaultReadouts(about))];

    this.tabs.mark(TABS.indexOf(about.tool));
    const defaults = [
      ...defaultReadouts(about),
      ...(about.hasVariableStep && !about.isAutomatic ? ["step"] : []),
      "ledger",
      "energy",
      "error",
      // A step that nobody chose is of less interest, so it comes last.
      ...(about.hasVariableStep ? ["step"] : []),
    ];
    const extras = (): Tool[] =>
      [newPlot, source].map((make, index) => this.part(["extra", index], () => make(simulation)));
    const tab = about.tool === "plots" ? [...readouts(chosen.plots ?? defaults), ...extras()] : readouts([about.tool]);
    return [...top, this.tabs, ...tab];
  }

  arrange(): void {
    const { about } = this.simulation;
    if (!about) return;
    this.shown = this.parts(about);
    this.place(this.shown.map(({ element }) => element));
    for (const tool of this.shown) tool.update?.(about);
    this.element.hidden = this.shown.length === 0;
    this.redraw();
  }

  /** Makes `elements` the panel's children. Those already in place are not moved, or they would lose the focus or the pointer. */
  private place(elements: HTMLElement[]): void {
    for (const child of [...this.element.children]) if (!elements.includes(child as HTMLElement)) child.remove();
    for (const [index, element] of elements.entries()) {
      if (this.element.children[index] !== element)
        this.element.insertBefore(element, this.element.children[index] ?? null);
    }
  }

  draw(): void {
    const { status, core } = this.simulation;
    const start = performance.now();
    if (!status || !core) return;
    const canvases = this.shown.flatMap(({ charts = [] }) => charts).map((chart) => [chart, chart.measure()] as const);
    for (const [chart, canvas] of canvases) chart.draw(canvas);
    let readings: Readings | undefined;
    const read = (): Readings => {
      readings ??= JSON.parse(core.readings()) as Readings;
      return readings;
    };
    for (const tool of this.shown) tool.draw?.(status, read);
    this.drawingTime = this.simulation.playback.isPlaying ? performance.now() - start : 0;
  }
}
