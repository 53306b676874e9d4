// A graph over time, in SVG, so that the one drawing serves the screen, a printer and a saved file.

import { ticks } from "d3-array";
import type { Line, PlotSpec } from "../engine/readouts";
import { h, svg } from "./dom";
import { brief } from "./numbers";

/** Rows of numbers, one after another, and the path of each column. */
export interface Samples {
  numbers: Float64Array;
  columns: string[];
}

export interface Canvas {
  width: number;
  height: number;
  fontSize: number;
  ink: string;
}

function column({ numbers, columns }: Samples, path: string): number[] {
  const index = columns.indexOf(path);
  return index < 0
    ? []
    : Array.from({ length: numbers.length / columns.length }, (_, row) => numbers[row * columns.length + index] ?? 0);
}

/** The range to show. A line that is flat up to rounding is drawn flat, and not magnified into noise. */
function range(values: number[]): [number, number] {
  const finite = values.filter(Number.isFinite);
  const [low, high] = finite.length > 0 ? [Math.min(...finite), Math.max(...finite)] : [0, 0];
  const size = Math.max(-low, high);
  const margin = high - low > 1e-4 * size ? 0.07 * (high - low) : 0.1 * size || 1;
  return [low - margin, high + margin];
}

/** Moves the labels apart until none overlaps, keeping their order and staying above `bottom`. */
function spread(places: number[], gap: number, bottom: number): number[] {
  const order = places.map((y, index) => ({ y, index })).sort((a, b) => a.y - b.y);
  let above = -Infinity;
  for (const label of order) above = label.y = Math.max(label.y, above + gap);
  let below = bottom + gap;
  for (const label of order.reverse()) below = label.y = Math.min(label.y, below - gap);
  return order.sort((a, b) => a.index - b.index).map(({ y }) => y);
}

export function heading({ title, lines }: PlotSpec): string {
  const units = [...new Set(lines.map((line) => line.unit))].filter(Boolean).join(", ");
  return `${title || lines.map((line) => line.label).join(", ")}${units ? ` (${units})` : ""}`;
}

export function drawPlot(spec: PlotSpec, samples: Samples, { width, height, fontSize, ink }: Canvas): SVGSVGElement {
  const times = column(samples, "time");
  const all = spec.lines.map((line) => ({ ...line, values: column(samples, line.path) }));
  // Of the ledger's lines, those that stay at zero would only crowd the rest.
  const isIdle = ({ path, values }: Line & { values: number[] }): boolean =>
    /^energy\.(?!total)/.test(path) && !values.some(Boolean);
  const lines = all.every(isIdle) ? all : all.filter((line) => !isIdle(line));
  const [low, high] = range(lines.flatMap((line) => line.values));
  const [start, end] = [times[0] ?? 0, times.length > 1 ? (times.at(-1) ?? 1) : 1];

  const levels = ticks(low, high, Math.max(2, Math.floor(height / fontSize / 3.4)));
  const names =
    lines.length > 1 ? lines.map(({ label }) => (label.length > 16 ? `${label.slice(0, 15)}…` : label)) : [];
  const room = (texts: string[], least: number): number =>
    0.58 * fontSize * Math.max(least, ...texts.map((text) => text.length));
  const [left, right] = [
    room(
      levels.map((level) => brief(level)),
      4,
    ) + 6,
    width - room(names, 0) - 10,
  ];
  const [top, bottom] = [2.2 * fontSize, height - 1.7 * fontSize];
  const x = (time: number): number => left + ((right - left) * (time - start)) / (end - start);
  const y = (value: number): number => bottom - ((bottom - top) * (value - low)) / (high - low);
  const text = (content: string, at: [number, number], anchor: string, fill = ink, opacity = 0.72): SVGElement =>
    svg(
      "text",
      { x: at[0].toFixed(1), y: at[1].toFixed(1), dy: "0.35em", "text-anchor": anchor, fill, opacity },
      content,
    );

  const rules = levels.flatMap((level) => [
    svg("path", { d: `M${left} ${y(level).toFixed(1)}H${right}`, stroke: ink, opacity: level === 0 ? 0.35 : 0.1 }),
    text(brief(level), [left - 5, y(level)], "end"),
  ]);
  const moments = ticks(start, end, Math.max(2, Math.floor((right - left) / fontSize / 5)));
  const marks = moments.flatMap((time, index) => [
    svg("path", { d: `M${x(time).toFixed(1)} ${bottom}v4`, stroke: ink, opacity: 0.35 }),
    text(brief(time) + (index === moments.length - 1 ? " s" : ""), [x(time), bottom + fontSize], "middle"),
  ]);
  const curves = lines.map(({ values, color }) => {
    const points = values.flatMap((value, row) =>
      Number.isFinite(value) ? `${x(times[row] ?? 0).toFixed(1)},${y(value).toFixed(1)}` : [],
    );
    return svg("polyline", {
      points: points.join(" "),
      fill: "none",
      stroke: color,
      "stroke-width": fontSize / 6.5,
      "stroke-linejoin": "round",
    });
  });
  const places = spread(
    lines.map(({ values }) => y(values.at(-1) ?? low)),
    1.1 * fontSize,
    bottom,
  );
  const labels = names.map((name, index) =>
    text(name, [right + 5, places[index] ?? 0], "start", lines[index]?.color, 1),
  );
  const title = svg(
    "text",
    { y: fontSize * 1.1, fill: ink, "font-weight": 600, "font-size": 1.12 * fontSize },
    heading(spec),
  );
  const frame = {
    width,
    height,
    viewBox: `0 0 ${width} ${height}`,
    "font-size": fontSize,
    "font-family": "system-ui, sans-serif",
  };
  return svg(
    "svg",
    { ...frame, role: "img", "aria-label": `${heading(spec)} over time` },
    title,
    ...rules,
    ...marks,
    ...curves,
    ...labels,
  );
}

export class PlotView {
  readonly element = h("div", { class: "plot" });

  constructor(readonly spec: PlotSpec) {}

  /** Sizes are all read before any plot is drawn, so that the page is laid out once. */
  measure(): Canvas {
    const fontSize = 0.82 * Number.parseFloat(getComputedStyle(this.element).fontSize);
    return { width: this.element.clientWidth, height: this.element.clientHeight, fontSize, ink: "currentColor" };
  }

  draw(samples: Samples, canvas: Canvas): void {
    if (canvas.width > 0) this.element.replaceChildren(drawPlot(this.spec, samples, canvas));
  }
}
