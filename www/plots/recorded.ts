// The plots of what a run has recorded, as charts.

import type { About, Dataset, Heading, LegendKey, Line, PlotInfo, RunInfo } from "../engine/readouts";
import type { Simulation } from "../figure/simulation";
import type { Chart, Curve } from "./chart";

/** One of the scene's own plots, or a plot that every scene has. */
interface RecordedPlot extends PlotInfo {
  /** The path of the record in the scene that holds the plot's switches. */
  path: string;
  histogram?: undefined;
}

/** One of the scene's histograms, with the switches that it lacks turned off. */
interface HistogramPlot extends Omit<RecordedPlot, "x" | "lines" | "histogram"> {
  x: Heading;
  lines: LegendKey[];
  /** The histogram's index among the scene's histograms. */
  histogram: number;
}

export type Plot = RecordedPlot | HistogramPlot;

/** The path of the quantity along a plot's bottom axis. A histogram has none. */
export const xPathOf = (plot: Plot): string | undefined => (plot.histogram === undefined ? plot.x.path : undefined);

/** The name by which a figure or a link asks for a plot. */
export const plotName = (plot: Pick<Plot, "id">, index: number): string => plot.id ?? String(index);

export const plotTitle = ({ title, lines }: Plot): string => title || lines.map(({ label }) => label).join(", ");

const TIME: Line = { path: "time", label: "Time", unit: "s", color: "", isOfMotion: true };

/** The scene's plots, and those that every scene has. */
export function allPlots(about: About): Plot[] {
  const isError = ({ path }: Line): boolean => path === "energy.error";
  const isCompared = about.runs.filter((run) => !run.isReference).length > 1;
  const step = { ...TIME, path: "dt", label: "Step", color: about.integrator.color, isOfMotion: false };
  const builtIn = (
    id: keyof About["switches"],
    title: string,
    lines: Line[],
    defaults: Partial<PlotInfo> = {},
  ): Plot => {
    const { logX, logY, wholeRun } = about.switches[id];
    return {
      id,
      path: `view.plots.${id}`,
      title,
      x: TIME,
      lines,
      logX: logX ?? false,
      logY: logY ?? defaults.logY ?? false,
      wholeRun: wholeRun ?? defaults.wholeRun ?? false,
      data: [],
    };
  };
  const declared = about.plots.map((plot, index) => ({ ...plot, path: `plots.${plotName(plot, index)}` }));
  const energies = about.energies.filter((line) => !isError(line));
  const others = [
    ...about.histograms.map((plot, histogram) => ({
      ...plot,
      path: `histograms.${plot.id}`,
      logX: false,
      wholeRun: false,
      data: [],
      histogram,
    })),
    ...(about.hasVariableStep ? [builtIn("step", "Step", [step], { logY: true })] : []),
    builtIn("energy", "Energy", energies),
    builtIn("error", "Numerical error", about.energies.filter(isError), { logY: isCompared, wholeRun: isCompared }),
  ];
  return [...declared, ...others.filter(({ id }) => !declared.some((plot) => plot.id === id))];
}

function histogramOf({ title, x, lines, logY }: HistogramPlot, numbers: number[]): Chart {
  const column = (place: number): number[] => numbers.filter((_, index) => index % 3 === place);
  const curves = lines.map((line, index) => ({ ...line, xs: column(0), ys: column(index + 1), bars: index === 0 }));
  return { title, x, y: { label: title, unit: "", log: logY }, curves };
}

function datasetCurves(data: Dataset[]): Curve[] {
  return data.map(({ points, ...key }) => {
    const [xs = [], ys = []] = [0, 1].map((axis) => points.filter((_, index) => index % 2 === axis));
    return { ...key, xs, ys, dots: xs.map(() => true), isScatter: true };
  });
}

/** The chart of a plot. A plot of one line shows it for every run. A plot of several shows only the scene's own run and the reference. */
export function chartOf(spec: Plot, { core, about, status }: Simulation): Chart {
  if (spec.histogram !== undefined) return histogramOf(spec, [...(core?.histogram(spec.histogram) ?? [])]);
  const columns = about?.columns ?? [];
  const runs = about?.runs ?? [];
  // A run that the others have outlasted has no recent samples, so a plot of that run alone shows the whole run.
  const isOutlasted = status !== undefined && status.time > (status.runs[0]?.time ?? 0);
  const wholeRun = spec.wholeRun || (isOutlasted && spec.lines.length > 1);
  const curvesOf = (run: RunInfo, index: number): Curve[] => {
    const isShown = (line: Line): boolean =>
      index === 0 || (run.isReference ? line.isOfMotion && spec.x.isOfMotion : spec.lines.length === 1);
    const lines = spec.lines.filter(isShown);
    const numbers = lines.length > 0 ? (core?.samples(index, wholeRun) ?? []) : [];
    const column = ({ path }: Line): number[] => {
      const at = columns.indexOf(path);
      return Array.from(
        { length: numbers.length / columns.length },
        (_, row) => numbers[row * columns.length + at] ?? Number.NaN,
      );
    };
    const byRun =
      run.isReference || (spec.lines.length === 1 && runs.filter(({ isReference }) => !isReference).length > 1);
    const curves = lines.map((line) => ({
      ...line,
      ...(byRun ? run : {}),
      xs: column(spec.x),
      ys: column(line),
      dashed: run.isReference,
    }));
    // Of the ledger's lines, those that stay at zero would only crowd the rest.
    const nonZero = curves.filter(({ path, ys }) => !/^energy\.(?!total)/.test(path) || ys.some(Boolean));
    return nonZero.length > 0 ? nonZero : curves;
  };
  const unit = [...new Set(spec.lines.map((line) => line.unit))].filter(Boolean).join(", ");
  const title = plotTitle(spec);
  const { label = "" } = spec.lines[0] ?? {};
  const isTime = ["time", "t"].includes(spec.x.path);
  const needsName = !isTime && spec.lines.length === 1 && !title.toLowerCase().includes(label.toLowerCase());
  return {
    title: needsName ? `${title}: ${label}` : title,
    x: { ...spec.x, log: spec.logX, isTime },
    y: { label: title, unit, log: spec.logY },
    curves: [...runs.flatMap(curvesOf), ...datasetCurves(spec.data)],
  };
}
