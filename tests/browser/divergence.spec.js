import { call, drag, expect, ready, test, timeOf } from "./support/test.js";

const scores = (page) =>
  page.locator(".scores tr:has(td)").evaluateAll((rows) => rows.map((row) => row.cells[1].textContent));

test("the notice has the scene's own energy, one advice, and the growth that Stability gives", async ({
  page,
  open,
}) => {
  await open("scene=stiff-spring&dt=0.1&speed=10&set.view.tool=stability");
  const slider = page.getByRole("slider", { name: "Step" });
  const { x, y, width, height } = await slider.boundingBox();
  await page.mouse.move(x + 0.5 * width, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + width - 2, y + height / 2, { steps: 40 });
  await page.mouse.up();
  // ½·k·x², with 100 N/m and 1 m.
  await expect(page.getByRole("alert")).toContainText(/has about 50 J.*Try a smaller dt than 0\.2 s/);

  await page.getByRole("combobox", { name: "Integrator" }).selectOption("euler");
  await page.getByRole("textbox", { name: "Step, exact value" }).fill("0.05");
  await page.keyboard.press("Enter");
  // √(1 + (ω·dt)²) = 1.118.
  const growth = "At a step of 0.05 s, a mode's amplitude grows by 11.8% in each step.";
  await expect(page.getByRole("alert")).toContainText(`${growth} A shorter step only puts this off`);
  await expect(page.getByRole("alert")).not.toContainText("smaller dt");
  await expect(page.getByRole("region", { name: "Stability" })).toContainText(`No step is stable. ${growth}`);
});

test("compared runs play on, pause and scrub after the scene's own has diverged", async ({ page, open }) => {
  const figure = await open("scene=stiff-spring&compare=implicit-euler&speed=10");
  const seconds = async () => Number.parseFloat(await page.getByRole("timer").textContent());
  await expect(page.getByRole("alert")).toContainText("Euler-Cromer: The run diverged");
  await expect.poll(seconds).toBeGreaterThan(20);
  await expect(page.locator(".plot", { hasText: "Energy (J)" }).locator(".curve").first()).toHaveAttribute("d", /L/);
  expect(await figure.evaluate((element) => element.paused)).toBe(false);
  await page.getByRole("button", { name: "Pause" }).click();
  const end = await seconds();
  expect([end > 10, await timeOf(figure)]).toEqual([true, 2]);
  await page.getByRole("button", { name: "Step", exact: true }).click();
  await expect.poll(seconds).toBe(end + 2);
  const { x, y, width, height } = await page.getByRole("slider", { name: "Time" }).boundingBox();
  await drag(page, { x: x + width - 5, y: y + height / 2 }, [-width / 2, 0]);
  await expect.poll(seconds).toBeLessThan(0.7 * (end + 2));
  expect(await seconds()).toBeGreaterThan(2);
});

test("the box for equal cost is ticked only while the costs are equal", async ({ page, open }) => {
  const figure = await open("scene=spring&compare=rk4&set.compare.equal=cost&set.view.tool=compare&paused=1");
  const box = page.getByLabel("Same number of force evaluations");
  const expectCosts = async (costs) => {
    await call(figure, "advance", 4);
    await expect.poll(() => scores(page)).toEqual(costs);
  };
  await expect(box).toBeChecked();
  await page.getByLabel("Step of run 2").fill("0.01");
  await page.keyboard.press("Enter");
  await expectCosts(["40", "1,600"]);
  await expect(box).not.toBeChecked();
  await box.check();
  await expectCosts(["40", "40"]);
  await box.uncheck();
  await expectCosts(["40", "1,600"]);

  // Under drag, Yoshida's method needs 12 evaluations in a step and not 3.
  await page.getByLabel("Integrator of run 2").selectOption("yoshida4");
  await box.check();
  await call(figure, "advance", 1);
  await call(figure, "set", "springs.spring.damping", 0.1);
  await call(figure, "advance", 4);
  await expect(box).toBeChecked({ indeterminate: true });
  await expect(page.getByText("no longer match the first run: Yoshida")).toBeVisible();
});

test("a remedy in the chapter says that it is in force, and can be taken back", async ({ page, site }) => {
  await page.goto(`${site.url}notes/why-simulations-explode.html`);
  const figure = await ready(page);
  await figure.scrollIntoViewIfNeeded();
  await expect(call(figure, "advance", 1000)).rejects.toThrow("diverged");
  await figure.getByRole("button", { name: "Rewind with Velocity Verlet" }).click();
  await expect(figure.getByText("Now with Velocity Verlet.")).toBeVisible();
  expect(await call(figure, "link")).toContain("integrator=velocity-verlet");
  await figure.getByRole("button", { name: "Go back to Euler" }).click();
  await expect(figure.getByText("Now with")).toHaveCount(0);
  await expect.poll(async () => (await call(figure, "snapshot")).energy.total).toBeGreaterThan(0.55);
});
