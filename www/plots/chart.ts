// Draws a graph in SVG, so that the one drawing serves the screen, a printer and a saved file.

import { svg } from "../ui/dom";
import { figures, withUnit } from "../ui/numbers";
import type { Pixel } from "../ui/pixels";
import { type Axis, Scale } from "./scale";

export interface Curve {
  label: string;
  color: string;
  xs: number[];
  ys: number[];
  dashed?: boolean;
  /** Marks each point, as filled or not. */
  dots?: boolean[];
  /** Leaves out the line between the points. */
  loose?: boolean;
  /** Draws each point as a bar from zero, and no line. They must be evenly spaced. */
  bars?: boolean;
}

export interface Chart {
  title: string;
  x: Axis;
  y: Axis;
  curves: Curve[];
}

export interface Canvas {
  width: number;
  height: number;
  fontSize: number;
  ink: string;
  /** Where the values are to be read off, in pixels. */
  cursor?: Pixel;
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

/** A path through places, with a gap wherever one cannot be shown. */
function path(places: Pixel[]): string {
  const isShown = (place?: Pixel): boolean => Number.isFinite((place?.[0] ?? Number.NaN) + (place?.[1] ?? 0));
  const step = (place: Pixel, index: number): string =>
    isShown(place) ? `${isShown(places[index - 1]) ? "L" : "M"}${place[0].toFixed(1)} ${place[1].toFixed(1)}` : "";
  return places.map(step).join("");
}

class Drawing {
  private readonly x: Scale;
  private readonly y: Scale;
  private readonly names: string[];
  private readonly places: Pixel[][];

  constructor(
    private readonly chart: Chart,
    private readonly canvas: Canvas,
  ) {
    const [{ curves }, { width, height, fontSize }] = [chart, canvas];
    const room = (texts: string[], least: number): number =>
      0.58 * fontSize * Math.max(least, ...texts.map((text) => text.length));
    const short = ({ label }: Curve): string => (label.length > 18 ? `${label.slice(0, 17)}…` : label);
    this.names = curves.length > 1 ? curves.map(short) : [];
    const foot = chart.x.isTime ? 1.7 : 2.9;
    const [ys, xs] = [curves.flatMap(({ ys, bars }) => (bars ? [0, ...ys] : ys)), curves.flatMap(({ xs }) => xs)];
    this.y = new Scale(chart.y, ys, height - foot * fontSize, 2.2 * fontSize, 3 * fontSize);
    const left =
      room(
        this.y.ticks.map(({ text }) => text),
        4,
      ) + 6;
    this.x = new Scale(chart.x, xs, left, width - room(this.names, 0) - 10, 5 * fontSize);
    this.places = curves.map(({ xs, ys }) =>
      xs.map((x, row): Pixel => [this.x.place(x), this.y.place(ys[row] ?? Number.NaN)]),
    );
  }

  private text(content: string, [x, y]: Pixel, anchor: string, fill = this.canvas.ink, opacity = 0.72): SVGElement {
    return svg(
      "text",
      { x: x.toFixed(1), y: y.toFixed(1), dy: "0.35em", "text-anchor": anchor, fill, opacity },
      content,
    );
  }

  private rule(d: string, opacity: number): SVGElement {
    return svg("path", { d, stroke: this.canvas.ink, opacity });
  }

  axes(): SVGElement[] {
    const [{ x, y }, { fontSize }, axis] = [this, this.canvas, this.chart.x];
    const levels = y.ticks.flatMap(({ at, text }) => [
      this.rule(`M${x.from} ${at.toFixed(1)}H${x.to}`, text === "0" ? 0.35 : 0.1),
      this.text(text, [x.from - 5, at], "end"),
    ]);
    const marks = x.ticks.flatMap(({ at, text }, index) => [
      axis.isTime
        ? this.rule(`M${at.toFixed(1)} ${y.from}v4`, 0.35)
        : this.rule(`M${at.toFixed(1)} ${y.from}V${y.to}`, text === "0" ? 0.35 : 0.1),
      this.text(
        axis.isTime && index === x.ticks.length - 1 ? withUnit(text, x.unit) : text,
        [at, y.from + fontSize],
        "middle",
      ),
    ]);
    const name = x.unit ? `${axis.label} (${x.unit})` : axis.label;
    return [
      ...levels,
      ...marks,
      ...(axis.isTime ? [] : [this.text(name, [(x.from + x.to) / 2, y.from + 2.2 * fontSize], "middle")]),
    ];
  }

  private bars(places: Pixel[], fill: string): SVGElement[] {
    const base = this.chart.y.log ? this.y.from : this.y.place(0);
    const width = 0.9 * ((places[1]?.[0] ?? this.x.to) - (places[0]?.[0] ?? 0));
    const bar = ([x, y]: Pixel): string => (y < base ? `M${x - width / 2} ${base}V${y}h${width}V${base}z` : "");
    return [svg("path", { class: "bars", d: places.map(bar).join(""), fill, opacity: 0.6 })];
  }

  curves(): SVGElement[] {
    const { fontSize } = this.canvas;
    return this.chart.curves.flatMap(({ color, dashed, dots, bars, loose }, index) => {
      const places = this.places[index] ?? [];
      if (bars) return this.bars(places, color);
      const style = {
        fill: "none",
        stroke: color,
        "stroke-width": fontSize / (dots || dashed ? 9 : 7),
        "stroke-linejoin": "round",
      };
      const marks = places.flatMap(([cx, cy], row) =>
        dots && Number.isFinite(cx + cy)
          ? svg("circle", { cx, cy, r: fontSize / (loose ? 3.5 : dots[row] ? 4.5 : 9), fill: color })
          : [],
      );
      if (loose) return [svg("g", { class: "measured" }, ...marks)];
      return [
        svg("path", { class: "curve", d: path(places), ...style, "stroke-dasharray": dashed && "4 3" }),
        ...marks,
      ];
    });
  }

  /** Each curve's name, level with its right end. */
  labels(): SVGElement[] {
    const end = (places: Pixel[]): number => {
      const shown = places.filter(([x, y]) => Number.isFinite(x + y));
      const [first, last] = [shown[0], shown.at(-1)];
      return (this.chart.x.isTime || (last?.[0] ?? 0) >= (first?.[0] ?? 0) ? last : first)?.[1] ?? this.y.from;
    };
    const levels = spread(this.places.map(end), 1.1 * this.canvas.fontSize, this.y.from);
    return this.names.map((name, index) =>
      this.text(name, [this.x.to + 5, levels[index] ?? 0], "start", this.chart.curves[index]?.color, 1),
    );
  }

  /** Against time, every curve's value at the cursor. Otherwise the one point that is nearest. */
  readOff([cursorX, cursorY]: Pixel): SVGElement[] {
    const [{ x, y, chart }, { fontSize }] = [this, this.canvas];
    const distance = ([x, y]: Pixel): number => Math.hypot(x - cursorX, (chart.x.isTime ? 0 : 1) * (y - cursorY));
    const nearest = chart.curves.flatMap((curve, index) => {
      let best: { curve: Curve; row: number; place: Pixel } | undefined;
      for (const [row, place] of (this.places[index] ?? []).entries()) {
        if (distance(place) < (best ? distance(best.place) : Infinity)) best = { curve, row, place };
      }
      return best ?? [];
    });
    const [first] = [...nearest].sort((a, b) => distance(a.place) - distance(b.place));
    if (!first) return [];
    const shown = chart.x.isTime
      ? nearest.filter(({ place }) => Math.abs(place[0] - first.place[0]) < 2 * fontSize)
      : [first];
    const rows = [
      {
        text: `${chart.x.label} ${withUnit(figures((first.curve.xs[first.row] ?? 0) / x.per), x.unit)}`,
        color: this.canvas.ink,
      },
      ...shown.map(({ curve, row }) => ({
        text: `${curve.label} ${withUnit(figures(curve.ys[row] ?? 0), chart.y.unit)}`,
        color: curve.color,
      })),
    ];
    const width = 0.58 * fontSize * Math.max(...rows.map(({ text }) => text.length)) + 8;
    const [at] = first.place;
    const left = Math.max(0, at + 8 + width < this.canvas.width ? at + 8 : at - 8 - width);
    const box = { class: "read-off", x: left, y: y.to - 4, width, height: 1.2 * fontSize * rows.length + 4, rx: 4 };
    return [
      this.rule(`M${at.toFixed(1)} ${y.from}V${y.to}`, 0.45),
      ...shown.map(({ curve, place: [cx, cy] }) => svg("circle", { cx, cy, r: fontSize / 3.5, fill: curve.color })),
      svg(
        "g",
        { role: "status" },
        svg("rect", box),
        ...rows.map(({ text, color }, row) =>
          this.text(text, [left + 4, y.to + 1.2 * fontSize * row + 0.4 * fontSize], "start", color, 1),
        ),
      ),
    ];
  }
}

export function drawChart(chart: Chart, canvas: Canvas): SVGSVGElement {
  const [drawing, { width, height, fontSize, ink, cursor }] = [new Drawing(chart, canvas), canvas];
  const heading = chart.y.unit ? `${chart.title} (${chart.y.unit})` : chart.title;
  const frame = {
    width,
    height,
    viewBox: `0 0 ${width} ${height}`,
    "font-size": fontSize,
    "font-family": "system-ui, sans-serif",
  };
  return svg(
    "svg",
    { ...frame, role: "img", "aria-label": `${heading} ${chart.x.isTime ? "over time" : `against ${chart.x.label}`}` },
    svg("text", { y: fontSize * 1.1, fill: ink, "font-weight": 600, "font-size": 1.12 * fontSize }, heading),
    ...drawing.axes(),
    ...drawing.curves(),
    ...drawing.labels(),
    ...(cursor ? drawing.readOff(cursor) : []),
  );
}
