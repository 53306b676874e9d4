// What a lecturer, an author and a student set out to do, by keyboard alone.

import { readFileSync } from "node:fs";
import jsQR from "jsqr";
import { PNG } from "pngjs";
import { call, expect, kinelab, ready, test } from "./support/test.js";

// Scenes start paused, which spares the drawing.
test.use({ reducedMotion: "reduce", permissions: ["clipboard-read", "clipboard-write"] });

function typist(page) {
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  /** Presses Tab, or Shift+Tab, until the focus is on something. Nothing may be far away. */
  const reach = async (locator) => {
    const target = await locator.elementHandle();
    const way = (element) => {
      const focused = element.getRootNode().activeElement;
      if (focused === element) return null;
      return focused?.compareDocumentPosition(element) & Node.DOCUMENT_POSITION_PRECEDING ? "Shift+Tab" : "Tab";
    };
    for (let key = await target.evaluate(way), count = 0; key; key = await target.evaluate(way)) {
      expect(++count, `presses to reach ${locator}`).toBeLessThan(30);
      await press(key);
    }
  };
  const named = (role, name) => page.getByRole(role, { name, exact: true }).first();
  const use = (role, name, ...keys) => reach(named(role, name)).then(() => press(...keys));
  const push = (name) => use("button", name, "Enter");
  const copy = async (name) => {
    await push(name);
    await expect(named("button", "Copied")).toBeVisible();
    return page.evaluate(() => navigator.clipboard.readText());
  };
  const save = async (name) => {
    const [download] = await Promise.all([page.waitForEvent("download"), push(name)]);
    return readFileSync(await download.path(), "utf8");
  };
  return { press, reach, use, push, copy, save, type: (text) => page.keyboard.type(text) };
}

test("a lecturer makes three links and a QR code for Euler against Verlet", async ({ page, open }) => {
  await open("scene=pendulum");
  const { press, use, push, copy, save, type } = typist(page);
  await press("Tab");
  await type("mass on a spring\n");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Mass on a spring");
  const links = [];
  const share = async () => {
    await push("Share");
    links.push(await copy("Copy link"));
  };
  await use("combobox", "Integrator", "ArrowUp");
  await share();
  await press("Escape");
  await use("combobox", "Integrator", "v");
  await share();
  await press("Escape");
  await use("tab", "Plots", "ArrowRight");
  await push("Add a run");
  await share();
  const code = await save("QR code (SVG)");

  const energyOf = (link) => JSON.parse(kinelab(["run", link, "--time=10"])).energy.total;
  expect(energyOf(links[0])).toBeCloseTo(0.5 * 1.01 ** 100, 9);
  expect(energyOf(links[1])).toBeCloseTo(0.5, 2);
  await page.setContent(code);
  const { data, width, height } = PNG.sync.read(await page.getByRole("img").screenshot());
  expect(jsQR(data, width, height).data).toBe(links[2]);
  await page.goto("about:blank");
  await page.goto(links[2]);
  await expect(page.locator(".scores .keyed")).toHaveText(["Velocity Verlet", "Euler"]);
});

test("an author builds a scene, embeds it, and saves its plot", async ({ page, open, host }) => {
  const figure = await open("scene=spring");
  const { press, reach, use, push, copy, save, type } = typist(page);
  const add = async (name) => {
    await reach(page.locator(".add summary"));
    await press("Enter");
    await push(name);
  };
  await push("New");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("My scene");
  await add("Body");
  await push("Pin");
  await add("Body");
  await add("Spring");
  // This is beyond the slider's range, which follows it and must keep the focus as it does.
  await use("textbox", "Stiffness, exact value", "Control+a");
  await type("250");
  await press("Tab");
  await expect(page.locator(".studio").getByRole("slider", { name: "Stiffness", exact: true })).toBeFocused();
  await push("Give readers a control for Stiffness");
  await push("Render");
  await use("combobox", "Quantity to plot");
  await type("bodies.body2.position.y\n");
  await call(figure, "advance", 1);
  await push("Share");
  expect(await save("Position y of body2 (SVG)")).toMatch(/Position y of body2 \(m\).*class="curve"/);
  await use("combobox", "Kind of notes", "e");
  const snippet = await copy("Copy snippet");

  const notes = await host({ folders: {}, files: { "/index.html": `<!doctype html>${snippet}` } });
  await page.goto(notes.url);
  const embedded = await ready(page);
  await expect(page.getByRole("textbox", { name: "Stiffness of spring1" })).toHaveValue("250");
  await expect(page.getByRole("img", { name: "Position y of body2 (m) over time" })).toBeVisible();
  expect((await call(embedded, "snapshot")).points).toBe(2);
});

test("a student on a narrow page finds a scene, and pulls a body", async ({ page, open }) => {
  await page.setViewportSize({ width: 390, height: 640 });
  const figure = await open("scene=pendulum");
  const { press, type } = typist(page);
  await press("Tab", "/");
  await type("euler’s");
  await expect(page.locator(".list button").first()).toHaveText("Euler's spiral");
  await press("Escape", "/");
  await type("mass on a spring\n");
  await expect(page.getByRole("navigation")).toBeHidden();
  await expect(figure.locator("canvas")).toBeFocused();
  const snapshot = () => call(figure, "snapshot");
  await page.keyboard.down("i");
  await expect.poll(async () => (await snapshot()).bodies.at(-1).position[1]).toBeGreaterThan(0.1);
  await page.keyboard.up("i");
  await press("Space");
  const { supplied } = (await snapshot()).energy;
  await call(figure, "advance", 1);
  expect((await snapshot()).energy.supplied).toBe(supplied);
});
