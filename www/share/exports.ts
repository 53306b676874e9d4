// The files that a figure can be saved as.

import { type Asset, asset, script } from "../engine/assets";
import type { Simulation } from "../figure/simulation";
import { drawChart } from "../plots/chart";
import { chartOf, type Plot } from "../plots/recorded";
import { h } from "../ui/dom";
import { qrCode, TOO_LONG } from "./qr";

export function download(file: Blob, title: string, extension: string): void {
  const name =
    title
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu)
      ?.join("-")
      .slice(0, 60) || "kinelab";
  const href = URL.createObjectURL(file);
  h("a", { href, download: `${name}.${extension}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function svgFile(drawing: SVGSVGElement): Blob {
  // XML has no way to hold these characters, which a title could.
  const text = new XMLSerializer().serializeToString(drawing).replace(/[\p{Cc}\ufffe\uffff]/gu, " ");
  return new Blob([text], { type: "image/svg+xml" });
}

/** A plot as an SVG file. It is black on a transparent background whatever the theme, since it is meant for paper. */
export const plot = (spec: Plot, simulation: Simulation): Blob =>
  svgFile(drawChart(chartOf(spec, simulation), { width: 640, height: 360, fontSize: 14, ink: "#111111" }));

/** A link's QR code as an SVG file, for a slide or a handout. */
export function code(link: string): Blob {
  const drawing = qrCode(link);
  if (!drawing) throw new Error(TOO_LONG);
  return svgFile(drawing);
}

/** The recorded samples as a CSV file. Its byte order mark tells a spreadsheet that the units are in UTF-8. */
export const data = (simulation: Simulation): Blob =>
  new Blob(["\ufeff", simulation.core?.csv() ?? ""], { type: "text/csv" });

/** The running scene as a JSON file, with its meshes written into it. */
export const scene = (simulation: Simulation): Blob =>
  new Blob([simulation.core?.wholeText() ?? ""], { type: "application/json" });

/** Exports the scene as one HTML file that works offline. `keys` holds the link's parameters for the view, such as `ui=figure`. */
export async function page(simulation: Simulation, keys: string, replay: boolean, base?: string): Promise<Blob> {
  const modules: Asset[] = ["kinelab-webgpu.wasm", "kinelab-webgl.wasm", "kinelab-importer.wasm"];
  const names = [...modules, ...[...simulation.assets.textures.files.keys()].map((path) => `texture:${path}`)];
  const files = [...(await Promise.all(modules.map(asset))), ...simulation.assets.textures.files.values()];
  const contents = await Promise.all(files.map(async (file) => new Uint8Array(await file.arrayBuffer())));
  const scriptText = await script();
  return new Blob(
    [simulation.core?.exportHtml(keys, replay, base, scriptText, JSON.stringify(names), contents) ?? ""],
    {
      type: "text/html",
    },
  );
}
