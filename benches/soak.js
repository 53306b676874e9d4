// Soak: the memory over an hour of simulated time, and over 500 changes of scene in the full page.

import { readFileSync } from "node:fs";
import { launch } from "../tests/browser/support/chromium.js";
import { serve } from "../tests/browser/support/server.js";
import { watchWasm } from "../tests/browser/support/wasm.js";
import { usage } from "./page-memory.js";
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
/** The bytes of noise allowed in a reading. What wgpu holds for frames in flight varies by some hundreds of bytes. */
const JITTER = 1024;
const LONG_RUNS = ["four-orbits", "newtons-cradle", "double-pendulum", "spring-cube", "fireworks", "basin"];

/** Runs a scene for an hour. After each half hour it reads the bytes in use, and the bytes that the wasm memory has grown by. */
export async function hourMemory(name) {
  const engine = await freshEngine();
  const scene = name === "basin" ? BASIN : gallery(name);
  scene.solver = { dt: 1 / 240, ...scene.solver };
  const run = open(engine, scene);
  const growths = [1, 2].map(() => {
    run.run(1800 / scene.solver.dt);
    return [engine.bytesInUse(), engine.growth()];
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
  const before = await usage(page);
  const route = tours(Math.ceil(500 / names.length));
  await visit(page, route);
  const after = await usage(page);
  await browser.close();
  site.close();
  const [used, nodes, listeners] = ["used", "nodes", "listeners"].map((key) => after[key] - before[key]);
  const totals = [before, after].map(({ total }) => (total / 2 ** 20).toFixed(1)).join(" to ");
  const grown = `${used} bytes in use, ${nodes} nodes, ${listeners} listeners; ${totals} MiB in all`;
  const isFlat = used < JITTER && nodes <= 0 && listeners <= 0;
  return row(`Soak: gained in ${route.length} changes of scene`, grown, "under 1 KiB in use", isFlat);
}

function hour(name) {
  const [early, late] = inFreshProcess(hourMemory, name);
  const [used, all] = [0, 1].map((index) => `${early[index] >> 10} to ${late[index] >> 10} KiB`);
  const isFlat = late.every((bytes, index) => bytes < 1.01 * early[index]);
  return row(`Soak: ${name}, from 30 to 60 minutes`, `${used} in use, ${all} in all`, "under 1% more", isFlat);
}

export const soak = async () => [...LONG_RUNS.map(hour), await switches()];
