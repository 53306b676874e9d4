import { call, expect, ready, test, timeOf } from "./support/test.js";

test("the arrows move the time slider both ways, by a step in a short run, and End reaches a stop", async ({
  page,
  open,
}) => {
  const figure = await open("scene=spring&paused=1");
  await call(figure, "advance", 4);
  const press = async (key, time) => {
    await page.getByRole("slider", { name: "Time" }).press(key);
    await expect.poll(() => timeOf(figure), key).toBeCloseTo(time, 6);
  };
  await press("ArrowLeft", 3.9);
  await press("ArrowRight", 4);
  await press("Home", 0);
  for (const time of [0.1, 0.2, 0.3]) await press("ArrowRight", time);

  // A stone thrown up at 10 m/s lands after 2 s, which is within a step.
  const stone = { id: "stone", velocity: [0, 10, 0] };
  const solver = { integrator: "rk4", dt: 0.3 };
  await call(figure, "load", { version: 1, gravity: [0, -10, 0], solver, bodies: [stone], stop: "stone.y < 0" });
  await call(figure, "advance", 5);
  await press("Home", 0);
  await press("End", 2);
});

test("punctuation that needs Option or AltGr is a key, and a letter with Alt is not", async ({ page, open }) => {
  const figure = await open("scene=projectile&paused=1");
  await call(figure, "advance", 1);
  await page.locator("canvas").focus();
  const devtools = await page.context().newCDPSession(page);
  const type = async (key, code, modifiers) => {
    for (const type of ["keyDown", "keyUp"])
      await devtools.send("Input.dispatchKeyEvent", { type, key, code, modifiers });
  };
  const ALT = 1;
  const CTRL = 2;
  const selected = page.locator(".body dd").first();
  // The German layouts of macOS and of Windows.
  await type("]", "Digit6", ALT);
  await expect(selected).toHaveText("air");
  await type("]", "Digit9", CTRL | ALT);
  await expect(selected).toHaveText("vacuum");
  await type("[", "Digit5", ALT);
  await expect(selected).toHaveText("air");

  await type("]", "BracketRight", CTRL);
  await type("r", "KeyR", ALT);
  await type("?", "KeyW", CTRL | ALT);
  await expect(page.getByRole("dialog")).toBeVisible();
  await expect(selected).toHaveText("air");
  expect(await timeOf(figure)).toBeCloseTo(1, 1);
});

test("an inline slider keeps its keys from reveal.js, until Esc gives them back", async ({ page, site, host }) => {
  const html = `<!doctype html><link rel="stylesheet" href="reveal/reveal.css"><div class="reveal"><div class="slides">
    <section><script type="module" src="${site.url}kinelab.js"></script>
      <kinelab-slider path="solver.dt" label="Step" min="0.01" max="0.21"></kinelab-slider>
      <kinelab-figure scene="spring" paused></kinelab-figure></section><section>After</section></div></div>
    <script src="reveal/reveal.js"></script><script>Reveal.initialize({ transition: "none" })</script>`;
  const folders = { "/reveal/": "node_modules/reveal.js/dist" };
  await page.goto((await host({ folders, files: { "/index.html": html } })).url);
  const figure = await ready(page);
  const deck = () =>
    page.evaluate(() => [window.Reveal.getIndices().h, window.Reveal.isPaused(), window.Reveal.isOverview()]);
  const field = page.getByRole("textbox", { name: "Step, exact value" });
  await field.click({ clickCount: 3 });
  await page.keyboard.type("0.05\n");
  expect(await call(figure, "link")).toContain("dt=0.05");
  await page.keyboard.press("Tab");
  await page.keyboard.press("ArrowRight");
  await expect(field).toHaveValue("0.051");
  await page.keyboard.press("Escape");
  expect(await deck()).toEqual([0, false, false]);
  await page.keyboard.press("ArrowRight");
  expect(await deck()).toEqual([1, false, false]);
});
