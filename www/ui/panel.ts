// The controls and the readouts beside the picture.

import type { About, Control, ControlSpec, PlotSpec } from "../engine/readouts";
import type { Presentation } from "../figure/fragment";
import { messageOf, type Simulation } from "../figure/simulation";
import { type ControlView, controlView } from "./control";
import { button, h, setChildren, setText, throttled } from "./dom";
import { LedgerView } from "./ledger";
import { PlotView, type Samples } from "./plot";

/** The controls that every scene has. */
const BUILT_IN: Record<string, ControlSpec> = {
  integrator: { id: "integrator", path: "solver.integrator" },
  dt: { id: "dt", path: "solver.dt", label: "Step" },
  "velocity-arrows": { id: "velocity-arrows", path: "view.velocity_arrows" },
  "force-arrows": { id: "force-arrows", path: "view.force_arrows" },
};

/** The name by which a figure or a link asks for a control or a plot. */
export const controlName = (control: Control): string => control.id ?? control.path;
export const plotName = (plot: PlotSpec, index: number): string => plot.id ?? String(index);

/** The scene's plots, and those that every scene has. */
export function allPlots(about: About): PlotSpec[] {
  const isError = ({ path }: { path: string }): boolean => path === "energy.error";
  const builtIn = [
    { id: "energy", title: "Energy", lines: about.energies.filter((line) => !isError(line)) },
    { id: "error", title: "Numerical error", lines: about.energies.filter(isError) },
  ];
  return [...about.plots, ...builtIn.filter(({ id }) => !about.plots.some((plot) => plot.id === id))];
}

export function samplesOf({ core, about }: Simulation): Samples {
  return { numbers: core?.samples() ?? new Float64Array(), columns: about?.columns ?? [] };
}

export class Panel {
  readonly element = h("aside", { class: "panel", "aria-label": "Controls and readouts" });
  private controls: { name: string; view: ControlView }[] = [];
  private plots: PlotView[] = [];
  private ledger?: LedgerView;
  private source?: HTMLDetailsElement;
  /** What the panel was built for. It is built again only when this changes, so a slider in use stays. */
  private plan = "";
  readonly redraw = throttled(50, () => this.draw());

  constructor(
    private readonly simulation: Simulation,
    private readonly presentation: () => Presentation,
  ) {
    simulation.on("load", () => {
      this.plan = "";
    });
    simulation.on("change", () => this.arrange());
    simulation.on("status", this.redraw);
  }

  /** One of the scene's controls by its id or its path, a built-in one, or else one made for a path. */
  private control(name: string, about: About): Control {
    const own = about.controls.find((control) => control.id === name || control.path === name);
    if (own) return own;
    const spec = (Object.hasOwn(BUILT_IN, name) && BUILT_IN[name]) || { path: name };
    const control = this.simulation.control(spec);
    // A lesson about the step needs to go far below the scene's own, as well as above it.
    return control.kind === "number" && name === "dt" ? { ...control, min: control.min / 10 } : control;
  }

  arrange(): void {
    const { about } = this.simulation;
    if (!about) return;
    const { ui, ...chosen } = this.presentation();
    const [own, ownPlots] = [about.controls.map(controlName), about.plots.map(plotName)];
    const extra = (names: string[]): string[] =>
      names.filter((name) => !about.controls.some(({ path }) => path === BUILT_IN[name]?.path));
    const controls =
      chosen.controls ??
      (ui === "full" ? [...extra(["integrator", "dt"]), ...own, ...extra(["velocity-arrows", "force-arrows"])] : own);
    const plots = chosen.plots ?? (ui === "full" ? [...new Set([...ownPlots, "ledger", "energy", "error"])] : ownPlots);
    const plan = JSON.stringify([
      ui,
      controls,
      plots,
      about.plots,
      about.controls.map((control) => ({ ...control, value: 0 })),
    ]);
    if (plan !== this.plan) {
      this.plan = plan;
      this.build(about, ui === "canvas" ? [] : controls, ui === "canvas" ? [] : plots, ui === "full");
    }
    for (const { name, view } of this.controls) view.update(this.control(name, about));
    this.showSource();
    this.redraw();
  }

  private build(about: About, controls: string[], plots: string[], isFull: boolean): void {
    const { simulation } = this;
    const mistake = (message: string): HTMLElement => h("p", { class: "mistake" }, message);
    [this.controls, this.plots, this.ledger] = [[], [], undefined];
    const inputs = controls.map((name) => {
      try {
        const control = this.control(name, about);
        const view = controlView(control, (value) => simulation.slide(control.path, value), about.methods);
        this.controls.push({ name, view });
        if (control.path !== "solver.integrator" || !about.mixesMethods) return view.element;
        return h(
          "div",
          { class: "whole" },
          view.element,
          h("p", { class: "hint" }, "Bodies that have their own integrator keep it."),
        );
      } catch (error) {
        return mistake(`There is no control "${name}": ${messageOf(error)}`);
      }
    });
    if (isFull && about.isRandom) {
      inputs.push(
        button({ class: "plain" }, () => simulation.slide("seed", simulation.engine?.newSeed() ?? 1), "New seed"),
      );
    }
    const known = allPlots(about);
    const readouts = plots.map((name) => {
      const spec = known.find((plot, index) => plotName(plot, index) === name);
      if (spec) return this.plots[this.plots.push(new PlotView(spec)) - 1]?.element;
      if (name !== "ledger")
        return mistake(
          `There is no plot "${name}". The choices are: ${[...known.map(plotName), "ledger"].join(", ")}.`,
        );
      this.ledger = new LedgerView(about);
      return this.ledger.element;
    });
    this.source = isFull
      ? h("details", { class: "source" }, h("summary", {}, "Source"), h("pre", { tabindex: 0 }))
      : undefined;
    this.source?.addEventListener("toggle", () => this.showSource());
    setChildren(this.element, [
      inputs.length > 0 && h("section", { class: "controls" }, ...inputs),
      ...readouts,
      this.source,
    ]);
    this.element.hidden = this.element.childElementCount === 0;
  }

  private showSource(): void {
    const text = this.source?.open && this.source.lastElementChild;
    if (text) setText(text, this.simulation.core?.source() ?? "");
  }

  draw(): void {
    const { status } = this.simulation;
    if (!status) return;
    const canvases = this.plots.map((plot) => [plot, plot.measure()] as const);
    const samples = canvases.length > 0 && samplesOf(this.simulation);
    for (const [plot, canvas] of canvases) if (samples) plot.draw(samples, canvas);
    this.ledger?.update(status);
  }
}
