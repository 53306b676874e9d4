import { call, expect, kinelab, test, timeOf } from "./support/test.js";

const solverOf = async (figure) => JSON.parse(kinelab(["convert", await call(figure, "link")])).solver;

test("the page says what the automatic solver chose, and a reader can leave it and go back", async ({ page, open }) => {
  const figure = await open("scene=bouncing-ball&paused=1");
  const menu = page.getByRole("combobox", { name: "Integrator", exact: true });
  const step = page.getByRole("textbox", { name: "Step, exact value" });
  const choice = page.getByText(/^It chose Dormand-Prince, with a step that starts at/);
  await expect(menu).toHaveValue("automatic");
  await expect(choice).toBeVisible();

  await step.fill("0.01");
  await step.press("Enter");
  await expect(menu).toHaveValue("velocity-verlet");
  await expect(choice).toBeHidden();
  expect(await solverOf(figure)).toEqual({ dt: 0.01 });

  await menu.selectOption({ label: "Automatic" });
  await expect(choice).toBeVisible();
  await expect(step).toHaveValue("");
  await menu.selectOption("velocity-verlet");
  await expect(step).toHaveValue("0.0041667");
  expect(await solverOf(figure)).toEqual({ integrator: "velocity-verlet" });
});

test("an automatic run pauses at any time, and the command replays its edits exactly", async ({ page, open }) => {
  const figure = await open("scene=spring&integrator=automatic");
  await expect.poll(() => timeOf(figure)).toBeGreaterThan(0.3);
  await call(figure, "pause");
  const { time, bodies } = await call(figure, "snapshot");
  expect(bodies[1].position[0]).toBeCloseTo(Math.cos(time), 8);

  await call(figure, "set", "bodies.bob.mass", 2);
  await page.getByRole("button", { name: "Play" }).click();
  await expect.poll(() => timeOf(figure)).toBeGreaterThan(time + 0.3);
  await call(figure, "pause");
  const replayed = JSON.parse(kinelab(["run", await call(figure, "link", { replay: true })]));
  expect(replayed.hash).toBe((await call(figure, "snapshot")).hash);
});
