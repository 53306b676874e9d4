import { readFileSync } from "node:fs";
import Ajv from "ajv/dist/2020.js";
import { launch } from "./support/chromium.js";
import { COLORS, call, difference, expect, find, GALLERY, kinelab, pixels, ready, test } from "./support/test.js";

const viewport = { width: 480, height: 320 };
test.use({ viewport });
// Each goes through the whole gallery.
test.slow();

/** The simulated time that a scene plays in some seconds on the clock. The largest are given no more than this. */
const LONGEST = { galaxies: 0.12, "sphere-pile": 1, hourglass: 1, "turning-drum": 1, snowstorm: 2, fields: 2 };

function played(name, seconds) {
  const speed = JSON.parse(readFileSync(`scenes/${name}.json`, "utf8")).view?.speed ?? 1;
  return Math.min(seconds * speed, LONGEST[name] ?? Infinity);
}

test("every scene draws, and moves @both @none", async ({ open, site, backEnd }) => {
  for (const name of GALLERY) {
    const figure = await open(`scene=${name}&ui=canvas&paused=1`);
    expect(await figure.evaluate((element) => element.renderer)).toBe(backEnd);
    const start = await pixels(figure);
    await call(figure, "advance", name === "stiff-spring" ? 2 : played(name, name === "fireworks" ? 2.2 : 1.3));
    const later = await pixels(figure);
    const isSteel = (r, _, b) => r < 150 && b < 170;
    expect(
      find(name === "stiff-spring" ? start : later, name === "newtons-cradle" ? isSteel : COLORS.any).count,
      name,
    ).toBeGreaterThan(15);
    expect(difference(start, later), name).toBeGreaterThan(0.001);
  }
  const modules = site.requests.map(({ path }) => path).filter((path) => path.endsWith(".wasm"));
  expect(modules).toEqual([backEnd === "webgl2" ? "/kinelab-webgl.wasm" : "/kinelab-webgpu.wasm"]);
});

test("the page's snapshot is the command's, to the bit, in every scene and precision @both", async ({ open }) => {
  for (const [name, precision] of GALLERY.flatMap((name) => ["f64", "f32"].map((precision) => [name, precision]))) {
    const figure = await open(`scene=${name}&ui=canvas&paused=1&set.solver.precision=${precision}`);
    await call(figure, "advance", played(name, name === "stiff-spring" ? 2 : 5));
    // The page takes whole steps, and the command must not be asked for a part of one more.
    const reached = await call(figure, "snapshot", { bodies: "all" });
    const time = reached.stopped ? 2 * reached.time : reached.time;
    const expected = JSON.parse(kinelab(["run", name, `--time=${time}`, `--precision=${precision}`, "--bodies=all"]));
    expect(JSON.stringify(reached) === JSON.stringify(expected) ? expected.hash : reached, name).toEqual(expected.hash);
    expect(reached.steps, name).toBeGreaterThan(0);
  }
});

test("each kind of integrator gives the command's bits", async ({ open }) => {
  const typed = encodeURIComponent(
    JSON.stringify({ steps: ["v += a_end(x, v, dt / 2) * dt", "x += v * dt * exp(-t)"] }),
  );
  for (const solver of [
    "implicit-euler",
    "crank-nicolson",
    "dormand-prince",
    "midpoint&set.solver.energy_tolerance=1e-7",
    typed,
  ]) {
    const figure = await open(`scene=spring-rotation&ui=canvas&paused=1&dt=0.05&integrator=${solver}`);
    await call(figure, "advance", 3);
    expect(await call(figure, "snapshot")).toEqual(
      JSON.parse(kinelab(["run", await call(figure, "link"), "--time=3"])),
    );
  }
});

test("the two back ends look alike, in both themes", async ({ page, site }) => {
  const browser = await launch("webgpu");
  const pages = [page, await browser.newPage({ viewport })];
  for (const [index, name] of GALLERY.entries()) {
    const [renderers, pictures] = [[], []];
    for (const each of pages) {
      await each.goto(`${site.url}#scene=${name}&ui=canvas&paused=1&theme=${index % 2 ? "dark" : "light"}`);
      const figure = await ready(each);
      await call(figure, "advance", played(name, 1));
      renderers.push(await figure.evaluate((element) => element.renderer));
      pictures.push(await pixels(figure));
    }
    expect(renderers).toEqual(["webgl2", "webgpu"]);
    // Only the edges may differ, where the two place their samples differently.
    expect(difference(...pictures), name).toBeLessThan(0.03);
  }
  await browser.close();
});

test("the schema accepts every scene, and refuses a wrong key", () => {
  const validate = new Ajv().compile(JSON.parse(readFileSync("dist/scene.schema.json", "utf8")));
  for (const name of [...GALLERY, "tests/fixtures/ramp.scene"]) {
    expect(validate(JSON.parse(kinelab(["convert", name]))) || validate.errors, name).toBe(true);
  }
  expect(validate({ version: 1, bodies: [{ mas: 1 }] })).toBe(false);
  expect(validate({ version: 1, bodies: [{ mass: 0 }] })).toBe(false);
});
