// An export or a link is what was on screen.

import { readFileSync } from "node:fs";
import { PNG } from "pngjs";
import { framesOf, save } from "./support/saving.js";
import { COLORS, call, expect, find, ready, test, timeOf } from "./support/test.js";

const share = (page) => page.getByRole("button", { name: "Share" }).click();
const sharedLink = (page) => page.getByRole("textbox", { name: "Link" }).inputValue();

/** The plot on the page that has a title. */
const plotOf = (page, title) =>
  page.locator(".plot", { has: page.getByRole("img", { name: new RegExp(`^${title}`) }) }).first();

async function flip(page, title, label) {
  await plotOf(page, title).hover();
  await plotOf(page, title).getByRole("button", { name: label }).click();
}

/** The part of a picture of the stage that an element covers on screen. */
async function partAt(picture, stage, element) {
  const whole = await stage.boundingBox();
  const box = await element.boundingBox();
  const scale = picture.width / whole.width;
  const [x, y, width, height] = [box.x - whole.x, box.y - whole.y, box.width, box.height].map((side) =>
    Math.round(side * scale),
  );
  const part = new PNG({ width, height });
  PNG.bitblt(picture, part, x, y, width, height, 0, 0);
  return part;
}
const isInk = (r, g, b) => r + g + b < 450 && !COLORS.any(r, g, b);

test("the switches of built-in plots reach the SVG, the link and the address", async ({ page, open }, info) => {
  const histograms = JSON.stringify([{ id: "speeds", title: "Speeds", max: 5 }]);
  const figure = await open(`scene=spring&integrator=euler&dt=0.1&paused=1&set.histograms=${histograms}`);
  await call(figure, "advance", 60);
  for (const label of ["log y", "whole run"]) await flip(page, "Numerical error", label);
  await flip(page, "Speeds", "log y");
  await expect(page).toHaveURL(/set.view.plots.error.log_y=true&set.view.plots.error.whole_run=true/);
  expect(await timeOf(figure)).toBeCloseTo(60, 6);
  await share(page);

  // Euler's method multiplies the energy by the same factor at each step, which is a straight line on a logarithmic axis.
  const drawing = readFileSync(await save(page, "Numerical error (SVG)", info), "utf8");
  const places = [...drawing.match(/class="curve" d="([^"]+)"/)[1].matchAll(/([\d.]+) ([\d.]+)/g)];
  expect(places.length).toBeGreaterThanOrEqual(599);
  const [early, middle, late] = [400, 490, 580].map((row) => Number(places[row][2]));
  expect(early - middle).toBeGreaterThan(10);
  expect(Math.abs(early - middle - (middle - late))).toBeLessThan(2);

  const link = await sharedLink(page);
  await page.goto("about:blank");
  await page.goto(link);
  await ready(page);
  const pressed = (title) => plotOf(page, title).locator("[aria-pressed=true]");
  await expect(pressed("Numerical error")).toHaveText(["log y", "whole run"]);
  await expect(pressed("Speeds")).toHaveText(["log y"]);
  await expect(pressed("Energy")).toHaveCount(0);
});

test.describe("at full resolution", () => {
  test.use({ deviceScaleFactor: 1 });

  test("a comparison's CSV and PNG name each run, as ghosts and side by side", async ({ page, open }, info) => {
    const figure = await open("scene=spring&integrator=euler&compare=euler-cromer,position-verlet&paused=1");
    await call(figure, "advance", 1);
    const stage = page.locator(".stage").first();
    const names = await stage.locator(".legend li").allInnerTexts();
    expect(names.length).toBeGreaterThanOrEqual(3);
    await share(page);
    const rows = readFileSync(await save(page, "CSV", info), "utf8")
      .trim()
      .split("\n");
    expect([...new Set(rows.map((row) => row.split(",")[0]))]).toEqual(["run", ...names]);

    for (const [layout, place] of [
      ["ghosts", ".legend"],
      ["side-by-side", ".panes"],
    ]) {
      await call(figure, "set", "compare.layout", layout);
      const picture = PNG.sync.read(readFileSync(await save(page, "PNG", info)));
      for (const [index, color] of [COLORS.orange, COLORS.green, COLORS.blue].entries()) {
        const key = await partAt(picture, stage, stage.locator(`${place} .keyed`).nth(index));
        expect(find(key, color).count, `${layout} ${index}`).toBeGreaterThan(40);
        expect(find(key, isInk).count, `${layout} ${index}`).toBeGreaterThan(40);
      }
    }
  });

  test("the PNG has the colour scale, from its low end to its high", async ({ page, open, site }, info) => {
    const look = { color_by: "speed", colors: ["#0000ff", "#ff00ff"] };
    site.files["/dust.json"] = JSON.stringify({ version: 1, bodies: [{ velocity: [1, 0, 0], look }] });
    await open("src=dust.json&paused=1");
    await share(page);
    const stage = page.locator(".stage").first();
    const ramp = await partAt(
      PNG.sync.read(readFileSync(await save(page, "PNG", info))),
      stage,
      stage.locator(".ramp"),
    );
    expect(find(ramp, (r, g, b) => r < 60 && g < 60 && b > 200).x).toBeLessThan(0.2 * ramp.width);
    expect(find(ramp, (r, g, b) => r > 200 && g < 60 && b > 200).x).toBeGreaterThan(0.8 * ramp.width);
  });

  test("a clip of a finished run plays its end again, with its legend", async ({ page, open, site }, info) => {
    site.files["/roll.json"] = JSON.stringify({
      version: 1,
      bodies: [{ id: "ball", radius: 0.3, velocity: [1, 0, 0], look: { label: "Ball", color: "#ff00ff" } }],
      stop: "ball.x > 3",
      view: { frame: { min: [-0.5, -1, 0], max: [3.5, 1, 0] } },
    });
    await page.setViewportSize({ width: 700, height: 480 });
    const figure = await open("src=roll.json&paused=1");
    await call(figure, "advance", 5);
    expect((await call(figure, "snapshot")).stopped).toBe(true);
    await share(page);
    const clip = readFileSync(await save(page, "WebM", info));
    const [early, late] = await framesOf(page, clip, [0.5, 4.5]);
    expect(find(late, COLORS.magenta).x - find(early, COLORS.magenta).x).toBeGreaterThan(0.25 * late.width);
    const stage = page.locator(".stage").first();
    const key = await partAt(late, stage, stage.locator(".legend .keyed"));
    expect(find(key, COLORS.magenta).count).toBeGreaterThan(30);
  });
});

test("Reset on a replay goes back to the replay's start, and the address keeps it", async ({ page, open }) => {
  const original = await open("scene=spring&paused=1");
  const start = await call(original, "snapshot");
  await call(original, "advance", 1);
  await call(original, "set", "springs.spring.stiffness", 9);
  await call(original, "advance", 1);
  const link = await call(original, "link", { replay: true });
  const end = await call(original, "snapshot");
  await page.goto("about:blank");
  await page.goto(link);
  const figure = await ready(page);

  await flip(page, "Energy", "log y");
  await page.getByRole("button", { name: "Reset" }).click();
  expect(await call(figure, "snapshot")).toEqual(start);
  await expect(page).toHaveURL(`${link.replace("&replay=", "&set.view.plots.energy.log_y=true&replay=")}`);
  await call(figure, "advance", 2);
  expect(await call(figure, "snapshot")).toEqual(end);
});

test("Share follows the run through a clip, and closes when Back shows another scene", async ({ page, open }, info) => {
  await open("scene=bouncing-ball");
  await page.getByRole("button", { name: "Mass on a spring", exact: true }).click();
  await expect(page).toHaveURL(/#scene=spring$/);
  const figure = await ready(page);
  await share(page);
  await page.getByLabel("Replay this run").check();
  const before = await sharedLink(page);
  await save(page, "WebM", info);
  const after = await call(figure, "link", { replay: true });
  expect(after).not.toBe(before);
  expect(await sharedLink(page)).toBe(after);
  await expect(page.getByRole("dialog")).toContainText(`up to ${await page.getByRole("timer").first().innerText()}`);

  await page.getByRole("button", { name: "WebM" }).click();
  await page.goBack();
  await expect(page).toHaveTitle(/^Bouncing ball/);
  await expect(page.getByRole("dialog")).toHaveCount(0);
  await expect.poll(() => timeOf(figure)).toBeGreaterThan(0.3);
  await share(page);
  expect(await sharedLink(page)).toMatch(/#scene=bouncing-ball$/);
});

test("a replay of a comparison goes on past the end of the scene's own run", async ({ page, open }) => {
  const figure = await open("scene=stiff-spring&integrator=position-verlet&dt=0.25&compare=rk4:0.001&paused=1");
  await call(figure, "advance", 7).catch(() => undefined);
  await expect(page.getByRole("timer")).toHaveText(/^7\.00/);
  const link = await call(figure, "link", { replay: true });
  await open("scene=spring&paused=1");
  await page.goto(link);
  await expect(page.getByRole("timer")).toHaveText(/^7\.00/);
  await expect(page.getByRole("alert")).toContainText("Position Verlet");
  await expect(page.locator(".notice.warning")).toHaveCount(0);
});
