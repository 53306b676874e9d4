// Soak: the memory over an hour of simulated time, and over 500 changes of scene in the full page.

import { readFileSync } from "node:fs";
import { launch } from "../tests/browser/support/chromium.js";
import { serve } from "../tests/browser/support/server.js";
import { usage, watchWasm } from "./page-memory.js";
import { freshEngine, inFreshProcess, open, row, verify } from "./support.js";

const gallery = (name) => JSON.parse(readFileSync(`scenes/${name}.json`, "utf8"));
const BASIN = {
  gravity: [0, -9.81, 0],
  solver: { dt: 1 / 30, precision: "f32" },
  obstacles: [{ type: "container", min: [0, 0, 0], max: [2, 2, 1] }],
  groups: [
    {
      type: "fluid",
      id: "water",
      region: { min: [0, 0, 0], max: [1, 0.5, 1] },
      spacing: 0.25,
      taps: [{ position: [0.5, 1.2, 0.5], radius: 0.3 }],
      drains: [{ min: [1.7, 0, 0], max: [2, 1, 1] }],
      capacity: 100,
    },
  ],
};
const LONG_RUNS = ["four-orbits", "newtons-cradle", "double-pendulum", "spring-cube", "fireworks", "basin"];

/** The bytes that the wasm memory has grown by after each half of an hour. */
export async function hourMemory(name) {
  const [engine, scene] = [await freshEngine(), name === "basin" ? BASIN : gallery(name)];
  scene.solver = { dt: 1 / 240, ...scene.solver };
  const run = open(engine, scene);
  const growths = [1, 2].map(() => {
    run.run(1800 / scene.solver.dt);
    return engine.growth();
  });
  verify(run.snapshot("none").time > 3599, `Soak: ${name} ended early.`);
  return growths;
}

const visit = (page, names) =>
  page.evaluate(async (names) => {
    const figure = document.querySelector("kinelab-figure");
    for (const name of names) {
      const loaded = new Promise((resolve) => figure.addEventListener("kinelab-load", resolve, { once: true }));
      location.replace(`#scene=${name}&paused=1`);
      await loaded;
      await figure.advance(0.02);
      await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
    }
  }, names);

async function switches() {
  const [site, browser] = await Promise.all([serve(), launch("webgl2")]);
  const page = await browser.newPage({ viewport: { width: 400, height: 400 }, serviceWorkers: "block" });
  await page.addInitScript(watchWasm);
  await page.goto(`${site.url}#scene=spring&paused=1`);
  await page.locator("kinelab-figure").evaluate((figure) => figure.ready);
  const names = JSON.parse(readFileSync("dist/gallery.json", "utf8")).map(({ name }) => name);
  const tours = (count) => Array.from({ length: count }, () => names).flat();
  // The heaps grow to hold the largest scene once. Each tour ends on the same scene, so the two readings compare.
  await visit(page, tours(2));
  const [before, route] = [await usage(page), tours(Math.ceil(500 / names.length))];
  await visit(page, route);
  const after = await usage(page);
  await browser.close();
  site.close();
  const [wasm, nodes, listeners] = ["wasm", "nodes", "listeners"].map((key) => after[key] - before[key]);
  const totals = [before, after].map(({ total }) => (total / 2 ** 20).toFixed(1)).join(" to ");
  const grown = `${wasm} bytes of wasm, ${nodes} nodes, ${listeners} listeners; ${totals} MiB in all`;
  return row(`Soak: ${route.length} changes of scene`, grown, "no growth", wasm <= 0 && nodes <= 0 && listeners <= 0);
}

export async function soak() {
  const hours = LONG_RUNS.map((name) => inFreshProcess(hourMemory, name));
  const grown = hours.map(([early, late], index) => `${LONG_RUNS[index]} ${late - early}`).join(", ");
  const isFlat = hours.every(([early, late]) => late === early);
  return [row("Soak: bytes gained in an hour's second half", grown, "no growth", isFlat), await switches()];
}
