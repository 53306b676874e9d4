import { readFileSync } from "node:fs";
import {
  COLORS,
  call,
  difference,
  expect,
  find,
  frames,
  GALLERY,
  kinelab,
  pixels,
  ready,
  test,
  timeOf,
} from "./support/test.js";

const FALL = { version: 1, gravity: [0, -10, 0], solver: { dt: 0.1 }, bodies: [{ id: "stone" }] };

test("a scene comes from a name, an address or the element's content", async ({ page, notes }) => {
  await notes(
    `<kinelab-figure scene="spring" integrator="euler" dt="0.05" paused></kinelab-figure>
     <kinelab-figure src="fall.json" paused></kinelab-figure>
     <kinelab-figure paused><script type="application/json">${JSON.stringify(FALL)}</script></kinelab-figure>`,
    { files: { "/notes/fall.json": JSON.stringify(FALL) } },
  );
  await ready(page);
  const fall = kinelab(["run", "-", "--time=1"], JSON.stringify(FALL));
  for (const [index, expected] of [
    kinelab(["run", "spring", "--time=1", "--integrator=euler", "--dt=0.05"]),
    fall,
    fall,
  ].entries()) {
    const figure = page.locator("kinelab-figure").nth(index);
    await call(figure, "advance", 1);
    expect(await call(figure, "snapshot")).toEqual(JSON.parse(expected));
  }
});

test("the methods and events do what the manual says", async ({ page, notes }) => {
  await notes("<p></p>");
  const seen = await page.evaluate(
    async ([scene, course]) => {
      await customElements.whenDefined("kinelab-figure");
      const seen = {};
      const events = new Set();
      for (const type of ["load", "error", "change", "play", "pause", "time", "halt"])
        addEventListener(`kinelab-${type}`, () => events.add(type));
      const figure = document.body.appendChild(document.createElement("kinelab-figure"));
      const state = () => figure.snapshot().then(({ steps, bodies }) => [steps, ...bodies[0].position]);
      // Nothing is awaited here, so these must wait for each other.
      figure.load(scene);
      figure.pause();
      figure.advance(0.25);
      seen.whole = (await figure.snapshot({ bodies: "none" })).steps;
      await figure.advance(0.05);
      seen.carried = (await state())[0];
      await figure.set("bodies.stone.position", [1, 2, 3]);
      seen.set = await state();
      figure.reset();
      seen.reset = await state();
      seen.refusals = await Promise.all(
        [figure.set("bodies.stone.mas", 1), figure.set("gravity.y", NaN), figure.advance(-1)].map((outcome) =>
          outcome.catch((error) => error.message),
        ),
      );
      seen.failedLoad = await figure.load("{ oops").catch((error) => error.message);
      seen.kept = await state();
      await figure.load(course);
      seen.course = (await figure.snapshot()).points;
      figure.play();
      figure.pause();
      figure.setAttribute("scene", "stiff-spring");
      seen.halt = await figure.advance(100).catch((error) => error.message);
      return { ...seen, events: [...events].sort() };
    },
    [FALL, readFileSync("tests/fixtures/ramp.scene", "utf8").replace(/ texture="[^"]*"|<model .*?>/g, "")],
  );
  expect(seen).toEqual({
    whole: 2,
    carried: 3,
    set: [3, 1, 2, 3],
    reset: [0, 1, 2, 3],
    refusals: ['Did you mean "mass"?', "expected a number", "from 0 up"].map((words) => expect.stringContaining(words)),
    failedLoad: expect.stringContaining("line 1"),
    kept: [0, 1, 2, 3],
    course: 3,
    halt: expect.stringContaining("diverged"),
    events: ["change", "error", "halt", "load", "pause", "play", "time"],
  });
});

test("the page's styles do not reach in, and the author chooses what is shown", async ({ page, notes }) => {
  await notes(
    '<kinelab-figure scene="damping" controls="integrator,critical,gravity.y" plots="ledger" paused></kinelab-figure>',
  );
  const figure = await ready(page);
  await expect(figure.locator(".control .name")).toHaveText(["Integrator", "Critical", "Gravity y"]);
  await expect(figure.locator(".ledger")).toBeVisible();
  await expect(figure.locator(".plot")).toHaveCount(0);
  await frames(figure, 10);
  const before = await figure.screenshot();
  await page.addStyleTag({
    content:
      "* { font: italic 40px/3 serif; color: red; letter-spacing: 5px; text-align: right; --ink: red } button, input, canvas { display: none }",
  });
  expect((await figure.screenshot()).equals(before)).toBe(true);
  await figure.evaluate((element) => element.setAttribute("plots", "hieght"));
  await expect(figure.locator(".mistake")).toContainText('There is no plot "hieght". The choices are: height');
  await figure.evaluate((element) => element.setAttribute("ui", "canvas"));
  await expect(figure.getByRole("slider")).toHaveCount(0);
});

test("a slider and a value stand inside a sentence", async ({ page, notes }) => {
  await notes(`<p>With <kinelab-slider path="springs.spring.stiffness" min="1" max="9"></kinelab-slider> it holds
    <kinelab-value path="energy.total">…</kinelab-value> at <kinelab-value for="f" path="bodies.bob.position.x" digits="2"></kinelab-value>,
    stepped by <kinelab-value path="solver.dt"></kinelab-value>. <kinelab-value path="energy.totl"></kinelab-value></p>
    <kinelab-figure id="f" scene="spring" paused></kinelab-figure>`);
  const figure = await ready(page);
  const values = page.locator("kinelab-value").locator("span");
  await expect(values).toHaveText(["0.500 J", "1.0 m", "0.100 s", /Did you mean "energy.total"/]);
  await page.locator("kinelab-slider").getByRole("slider").press("End");
  await expect(values.first()).toHaveText("4.50 J");
  await expect(figure.getByRole("textbox", { name: "Stiffness" })).toHaveValue("9");
  await call(figure, "set", "springs.spring.stiffness", 4);
  await expect(page.locator("kinelab-slider").getByRole("textbox")).toHaveValue("4");
  await call(figure, "set", "solver.integrator", { name: "Drift", steps: ["x += v * dt"] });
  await page
    .locator("kinelab-value")
    .first()
    .evaluate((value) => value.setAttribute("path", "solver.integrator"));
  await expect(values.first()).toHaveText("Drift");
});

test("thirty figures share one module and one device, and only those in view run @both", async ({
  page,
  notes,
  site,
}) => {
  await page.addInitScript(() => {
    const counts = { devices: 0, frames: 0 };
    window.counts = counts;
    const count = (owner, method, key, when = () => true) => {
      const original = owner[method];
      owner[method] = function (...args) {
        counts[key] += when(this, ...args);
        return original.apply(this, args);
      };
    };
    const seen = new WeakSet();
    count(GPUAdapter.prototype, "requestDevice", "devices");
    count(
      WebGL2RenderingContext.prototype,
      "createProgram",
      "devices",
      (context) => !seen.has(context) && Boolean(seen.add(context)),
    );
    count(window, "requestAnimationFrame", "frames");
  });
  const names = GALLERY.filter((name) => /spring$|ball|collision$|damping/.test(name) && name !== "stiff-spring");
  const figureOf = (index) =>
    `<kinelab-figure ui="canvas" scene="${names[index % names.length]}" style="width: 300px; margin-bottom: 900px"></kinelab-figure>`;
  await notes(`${Array.from({ length: 30 }, (_, index) => figureOf(index)).join("")}<p id="end">The end</p>`);
  await ready(page);
  const figures = await page.locator("kinelab-figure").all();
  await expect.poll(() => timeOf(figures[0])).toBeGreaterThan(0.2);
  expect(await Promise.all(figures.slice(1).map(timeOf))).toEqual(Array(29).fill(0));
  for (const figure of figures) expect(find(await pixels(figure), COLORS.any).count).toBeGreaterThan(30);
  await expect.poll(() => timeOf(figures[29])).toBeGreaterThan(0);

  await page.locator("#end").scrollIntoViewIfNeeded();
  await page.waitForTimeout(500);
  const idle = await page.evaluate(() => window.counts);
  const times = await Promise.all(figures.map(timeOf));
  await page.waitForTimeout(700);
  expect(await page.evaluate(() => window.counts)).toEqual({ devices: 1, frames: idle.frames });
  expect(await Promise.all(figures.map(timeOf))).toEqual(times);
  expect(site.requests.filter(({ path }) => path.endsWith(".wasm"))).toHaveLength(1);
});

test("a figure that is moved keeps its run, and one that is put back starts again", async ({ page, notes }) => {
  await notes('<kinelab-figure scene="spring" paused></kinelab-figure><div></div>');
  const figure = await ready(page);
  await call(figure, "advance", 1);
  await figure.evaluate((element) => document.querySelector("div").append(element));
  expect(await timeOf(figure)).toBe(1);
  await figure.evaluate(async (element) => {
    element.remove();
    await new Promise(requestAnimationFrame);
    document.body.append(element);
  });
  expect(await timeOf(figure)).toBe(0);
  expect(find(await pixels(figure), COLORS.blue).count).toBeGreaterThan(100);
});

test("the wheel and a swipe scroll the page, and Ctrl with the wheel zooms", async ({ page, notes }) => {
  await notes('<kinelab-figure scene="spring" paused></kinelab-figure><div style="height: 3000px"></div>');
  const figure = await ready(page);
  const start = await pixels(figure);
  const scrolled = () => page.evaluate(() => scrollY);
  await page.mouse.move(200, 120);
  await page.keyboard.down("Control");
  await page.mouse.wheel(0, 100);
  await page.keyboard.up("Control");
  expect(difference(start, await pixels(figure))).toBeGreaterThan(0.005);
  expect(await scrolled()).toBe(0);
  await page.mouse.wheel(0, 50);
  await expect.poll(scrolled).toBe(50);
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Emulation.setTouchEmulationEnabled", { enabled: true });
  for (let step = 0; step <= 8; step++) {
    await devtools.send("Input.dispatchTouchEvent", {
      type: step ? "touchMove" : "touchStart",
      touchPoints: [{ x: 200, y: 300 - 20 * step }],
    });
  }
  await devtools.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  await expect.poll(scrolled).toBeGreaterThan(120);
});

test("full screen fills the screen, with larger text", async ({ page, notes }) => {
  await page.setViewportSize({ width: 1920, height: 1080 });
  await notes('<kinelab-figure scene="spring" paused style="width: 700px"></kinelab-figure>');
  const figure = await ready(page);
  const textHeight = async () => (await figure.getByRole("timer").boundingBox()).height;
  const before = await textHeight();
  await figure.getByRole("button", { name: "Full screen" }).click();
  await expect.poll(async () => (await figure.boundingBox()).width).toBe(1920);
  expect(await textHeight()).toBeGreaterThan(1.6 * before);
  expect((await pixels(figure)).height).toBeGreaterThan(900);
});

test("figures print as pictures, even those never scrolled to", async ({ page, notes }) => {
  await notes(`<div style="height: 2000px"></div>${'<kinelab-figure scene="spring"></kinelab-figure>'.repeat(2)}`);
  for (const figure of await page.locator("kinelab-figure").all())
    await ready(page).then(() => call(figure, "snapshot"));
  const width = await page
    .locator("canvas")
    .first()
    .evaluate((canvas) => canvas.clientWidth * devicePixelRatio);
  const pdf = (await page.pdf()).toString("latin1");
  const widths = [...pdf.matchAll(/\/Subtype \/Image\s+\/Width (\d+)/g)].map((match) => Number(match[1]));
  expect(widths.filter((found) => Math.abs(found - width) <= 1).length).toBeGreaterThanOrEqual(2);
  await page.emulateMedia({ media: "print" });
  await expect(page.getByRole("button")).toHaveCount(0);
});

test("text from a scene stays text", async ({ page, open }) => {
  const trap = '<img src=x onerror="window.sprung=1"><b id="trap">';
  const figure = await open("paused=1");
  await call(figure, "load", {
    version: 1,
    title: trap,
    description: trap,
    bodies: [{ id: "a", look: { label: trap } }, { id: "b" }],
    controls: [{ path: "bodies.a.mass", label: trap }],
    plots: [{ title: trap, y: ["bodies.a.speed", "bodies.b.speed"] }],
  });
  await call(figure, "load", { version: 1, [trap]: 1 }).catch(() => {});
  await expect(page.getByRole("alert")).toContainText(trap);
  await page.getByRole("button", { name: "Share" }).click();
  await expect(page.getByRole("heading", { level: 1 }).first()).toHaveText(trap);
  await expect(page.getByRole("textbox", { name: "Snippet" })).not.toHaveValue(/<img/);
  await expect(page.locator("#trap")).toHaveCount(0);
  expect(await page.evaluate(() => window.sprung)).toBeUndefined();
});

test("loads wait their turn among the other calls", async ({ page, notes }) => {
  await notes('<kinelab-figure scene="spring" ui="canvas" paused></kinelab-figure>');
  const outcomes = await (await ready(page)).evaluate((figure, scene) => {
    const calls = [
      figure.advance(20_000),
      figure.snapshot(),
      figure.load("nonsense"),
      figure.load(scene),
      figure.snapshot(),
    ];
    return Promise.all(
      calls.map((outcome) =>
        outcome.then(
          (value) => value?.steps ?? "done",
          () => "refused",
        ),
      ),
    );
  }, FALL);
  expect(outcomes).toEqual(["done", 200_000, "refused", "done", 0]);
});

test("figures of different sizes draw side by side as they do alone @both", async ({ page, notes }) => {
  const small =
    '<kinelab-figure scene="rotation" ui="canvas" paused style="width: 300px; height: 160px; --kinelab-height: 0"></kinelab-figure>';
  await notes(small);
  const alone = await pixels(await ready(page));
  await notes(`${small}<kinelab-figure scene="spring" ui="canvas" paused></kinelab-figure>`);
  await ready(page).then(() => pixels(page.locator("kinelab-figure").last()));
  const figure = await ready(page);
  await call(figure, "reset");
  expect(difference(alone, await pixels(figure))).toBeLessThan(0.001);
});
