// What a reader looks for and reads: the search, the numbers, the labels and the question.

import { call, expect, ready, test } from "./support/test.js";

/** The texts in some elements that reach outside the nearest ancestor that matches `frame`. */
const clipped = (texts, frame) =>
  texts.evaluateAll(
    (elements, frame) =>
      elements.flatMap((element) => {
        const range = document.createRange();
        range.selectNodeContents(element);
        const inner = range.getBoundingClientRect();
        const outer = element.closest(frame).getBoundingClientRect();
        const overhang = Math.max(outer.left - inner.left, inner.right - outer.right, inner.bottom - outer.bottom);
        return overhang > 1 ? [element.textContent] : [];
      }),
    frame,
  );

test("a search finds what a student means, with the best first", async ({ page, open }) => {
  await open("scene=spring&paused=1");
  const found = async (query) => {
    await page.getByRole("searchbox").fill(query);
    return page.locator(".list button").evaluateAll((buttons) => buttons.map(({ value }) => value));
  };
  await expect(page.locator(".list button").first()).toBeVisible();
  for (const [query, ...expected] of [
    ["gravity", "figure-eight", "outer-planets", "projectile", "pendulum"],
    ["harmonic", "spring", "resonance", "damping"],
    ["orbits", "four-orbits", "figure-eight", "outer-planets"],
    ["chaos", "double-pendulum", "pythagorean"],
    ["conservation of momentum", "collision", "newtons-cradle"],
    ["galaxy", "galaxies", "great-galaxies"],
  ]) {
    const names = await found(query);
    expect(names, query).toEqual(expect.arrayContaining(expected));
    expect(names, query).not.toContain("cloth");
  }
  for (const [query, best] of [
    ["springs", "spring"],
    ["bouncing balls", "bouncing-ball"],
    ["Newton’s", "newtons-cradle"],
    ["double pend", "double-pendulum"],
    ["buoyancy", "floating"],
    ["quark", undefined],
  ])
    expect((await found(query))[0], query).toBe(best);
});

test("no number, label or tab is clipped, and an added plot names its body", async ({ page, open }) => {
  const figure = await open("scene=spring&paused=1");
  const id = "the heavier of the two masses on the left";
  await call(figure, "load", {
    version: 1,
    gravity: [0, -1, 0],
    bodies: [{ id, position: [0, -1.32e-16, 0] }, { velocity: [0, 0, 0] }],
    plots: [{ x: `${id}.angular_momentum.z`, y: [`${id}.y`, "bodies.1.y"] }],
  });
  await expect(page.locator(".ledger .total .value")).toHaveText("−1.32×10⁻¹⁶\u00a0J");
  await page.getByLabel("Quantity to plot", { exact: true }).fill("bodies.1.vy");
  await expect(page.locator('#quantities [value="bodies.1.vy"]')).toHaveCount(1);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("img", { name: "Velocity y of body 1 (m/s) over time" })).toBeVisible();
  for (const width of [1100, 640, 320]) {
    await page.setViewportSize({ width, height: 640 });
    const paper = page.locator(".paper").first();
    await expect
      .poll(() => paper.evaluate((element) => element.clientWidth - element.firstChild.getAttribute("width")))
      .toBe(0);
    expect(await clipped(page.locator(".paper text"), "svg"), `${width}`).toEqual([]);
    expect(await clipped(page.locator(".ledger .value"), ".value"), `${width}`).toEqual([]);
    expect(await clipped(page.locator(".ledger .value, .tabs button"), ".panel > *"), `${width}`).toEqual([]);
    expect((await paper.locator("text").allTextContents()).join(" ")).toContain(
      `Angular momentum z of ${id} (kg·m²/s)`,
    );
  }
});

test("a plot of a large scene ends where the run has paused", async ({ page, open }) => {
  const figure = await open("scene=cloth&paused=1");
  await call(figure, "advance", 10 / 60);
  const plot = page.locator(".plot", { hasText: "Energy (J)" });
  await plot.scrollIntoViewIfNeeded();
  const { width, height } = await plot.boundingBox();
  await plot.hover({ position: { x: width - 4, y: height / 2 } });
  await expect(plot.getByRole("status")).toContainText("Time 0.1667");
});

test("a figure asks the question that it offers to answer, and both shots follow the launch sliders", async ({
  page,
  notes,
}) => {
  await notes(`<kinelab-figure scene="projectile" paused></kinelab-figure>
    <kinelab-figure scene="pendulum" paused></kinelab-figure>`);
  const figure = await ready(page);
  for (const [name, value] of Object.entries({ across: "5", up: "20" })) {
    await figure.getByRole("textbox", { name: `Launch speed ${name}` }).fill(value);
    await page.keyboard.press("Enter");
  }
  expect((await call(figure, "snapshot")).bodies.map(({ velocity }) => velocity)).toEqual([
    [5, 20, 0],
    [5, 20, 0],
  ]);
  await expect(page.locator(".answer").getByText("How much longer is it from 90°?")).toBeVisible();
  await expect(page.locator(".answer details p")).toBeHidden();
});

test("a plot draws 100,000 measured points, and reads them off", async ({ page, open }) => {
  const figure = await open("scene=spring&paused=1");
  await figure.evaluate((element) => {
    const points = Array.from({ length: 100_000 }, (_, index) => [index / 1000, Math.sin(index)]);
    const plots = [{ title: "Many", y: ["bob.x"], data: [{ label: "Measured", points }] }];
    return element.load({ version: 1, bodies: [{ id: "bob" }], plots });
  });
  const plot = page.locator(".plot", { hasText: "Many" });
  await expect(plot.locator(".measured")).toBeVisible();
  const dots = (await plot.locator(".measured").getAttribute("d")).split("M").length;
  expect([dots > 2000, dots < 20_000, (await plot.locator("svg *").count()) < 100]).toEqual([true, true, true]);
  await plot.hover();
  await expect(plot.getByRole("status")).toContainText(/Time [3-7]\d\.\d\d.*Measured/);
});
