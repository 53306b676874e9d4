import { COLORS, call, difference, drag, expect, frames, kinelab, locate, pixels, test } from "./support/test.js";

const lowest = async (figure) =>
  Math.min(...(await call(figure, "snapshot", { bodies: "all" })).bodies.map(({ position }) => position[1]));

const SHEET = "scene=cloth&ui=figure&paused=1&set.groups.cloth.nodes=[12,12]&set.groups.cloth.drag=4";

test("a cloth is pulled by its surface, and the ledger has the work", async ({ page, open }) => {
  const figure = await open(SHEET);
  await call(figure, "advance", 3);
  const middle = await locate(figure, COLORS.blue);
  await call(figure, "play");
  await page.mouse.move(middle.x, middle.y);
  await page.mouse.down();
  await page.mouse.move(middle.x + 150, middle.y - 100, { steps: 4 });
  await expect.poll(async () => (await call(figure, "snapshot")).ledger.supplied.hand).toBeGreaterThan(0.05);
  await page.mouse.up();
});

test("the scissors cut a cloth in two, and a replay has the cut", async ({ page, open }) => {
  const figure = await open(SHEET);
  await call(figure, "advance", 3);
  expect(await lowest(figure)).toBeGreaterThan(-1.02);
  const middle = await locate(figure, COLORS.blue);
  await page.getByRole("button", { name: "Cut by dragging" }).click();
  await drag(page, { x: middle.x - 200, y: middle.y }, [400, 0]);
  await call(figure, "advance", 1);
  expect(await lowest(figure)).toBeLessThan(-2);
  const link = await call(figure, "link", { replay: true });
  expect(JSON.parse(kinelab(["run", link])).hash).toBe((await call(figure, "snapshot")).hash);
});

test("the cube's surface, springs and points each have a switch @both", async ({ page, open }) => {
  const figure = await open("scene=spring-cube&paused=1");
  for (const name of ["Surface", "Points", "Springs"]) {
    const before = await pixels(figure);
    await page.getByLabel(name, { exact: true }).first().click();
    await frames(figure);
    expect(difference(before, await pixels(figure)), name).toBeGreaterThan(0.001);
  }
});
