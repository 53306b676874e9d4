import { COLORS, call, difference, expect, find, kinelab, locate, pixels, test } from "./support/test.js";

const EDITOR = "scene=fluid-editor&paused=1&set.groups.special.count=300&set.groups.simple.count=4000";

test("a liquid is one surface, deeper in colour where it is thicker, and spheres have a legend @both", async ({
  page,
  open,
}) => {
  const figure = await open("scene=dam-break&paused=1");
  const liquid = await pixels(figure);
  expect(find(liquid, COLORS.blue).count).toBeGreaterThan(2000);
  await call(figure, "set", "groups.water.look.clarity", 0.005);
  const isDeep = (r, _, b) => r < 70 && b > r + 30;
  expect(find(await pixels(figure), isDeep).count).toBeGreaterThan(2 * find(liquid, isDeep).count + 500);

  await page.getByLabel("Draw it as").selectOption("sphere");
  await call(figure, "advance", 0.02);
  const plain = await pixels(figure);
  await expect(page.locator(".color-scale")).toHaveCount(0);
  await page.getByLabel("Colour by").selectOption("pressure");
  await expect(page.locator(".color-scale")).toHaveText(/Pressure 0.*Pa/);
  expect(difference(plain, await pixels(figure))).toBeGreaterThan(0.01);
  await expect(page.locator(".measured")).toHaveAttribute("d", /^(M[^M]+){8}$/);
});

test("the wand makes a simple particle special, a drag pulls the fluid, and a replay has both", async ({
  page,
  open,
}) => {
  const figure = await open(EDITOR);
  await expect(page.getByText("4,000 simple particles: an approximation")).toBeVisible();
  const { points } = await call(figure, "snapshot");
  const middle = await locate(figure, COLORS.blue);
  const wand = page.getByRole("button", { name: "Make a simple particle special" });
  await wand.click();
  await page.mouse.click(middle.x, middle.y);
  expect((await call(figure, "snapshot")).points).toBe(points + 1);

  await wand.click();
  await page.mouse.move(middle.x, middle.y);
  await page.mouse.down();
  await page.mouse.move(middle.x + 100, middle.y - 150, { steps: 4 });
  await expect.poll(async () => (await call(figure, "snapshot")).ledger.supplied.hand).toBeGreaterThan(1);
  await page.mouse.up();
  await call(figure, "pause");
  const link = await call(figure, "link", { replay: true });
  expect(JSON.parse(kinelab(["run", link])).hash).toBe((await call(figure, "snapshot")).hash);
});

test("the special particles can be highlighted, and their count is a slider", async ({ page, open }) => {
  const figure = await open(EDITOR);
  expect(find(await pixels(figure), COLORS.orange).count).toBeLessThan(20);
  await page.getByLabel("Highlight the special ones").click();
  expect(find(await pixels(figure), COLORS.orange).count).toBeGreaterThan(200);
  await page.getByRole("slider", { name: "Special particles" }).press("Home");
  await expect.poll(async () => (await call(figure, "snapshot")).points).toBe(4200);
});
