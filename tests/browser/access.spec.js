import { createRequire } from "node:module";
import { call, expect, ready, test } from "./support/test.js";

const AXE = createRequire(import.meta.url).resolve("axe-core/axe.min.js");

// Every figure starts paused, and follows the system's theme.
test.use({ reducedMotion: "reduce" });

/** Runs all of axe's rules in the light theme, and its rules about colour in the dark theme. `part` limits what is checked. */
async function audit(page, state, part) {
  const context = part ? { fromShadowDom: ["kinelab-figure", part] } : "html";
  if (await page.evaluate(() => !window.axe)) await page.addScriptTag({ path: AXE });
  for (const [colorScheme, runOnly] of [["light"], ["dark", ["color-contrast", "link-in-text-block"]]]) {
    await page.emulateMedia({ colorScheme });
    await expect(page.locator(".root").first()).toHaveAttribute("data-theme", colorScheme);
    const found = await page.evaluate(
      async ([context, runOnly]) => {
        const { violations } = await window.axe.run(context, {
          resultTypes: ["violations"],
          ...(runOnly && { runOnly }),
        });
        return violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
      },
      [context, runOnly],
    );
    expect.soft(found, `${state}, ${colorScheme}`).toEqual([]);
  }
}

const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
const tab = (page, name) => page.getByRole("tab", { name }).click();

test("axe finds nothing on the page, in its dialogs or in design mode", async ({ page, open }) => {
  const figure = await open("scene=spring");
  await call(figure, "advance", 2);
  await audit(page, "Plots");
  await tab(page, "Compare");
  await press(page, "Add a run");
  await audit(page, "Compare", ".panel, .stage");
  await tab(page, "Study");
  await press(page, "Run the study");
  await expect(page.getByText("The order is fitted")).toBeVisible();
  await audit(page, "Study", ".panel");
  await tab(page, "Stability");
  await expect(page.locator(".plane svg")).toBeVisible();
  await audit(page, "Stability", ".panel");
  await tab(page, "Explain");
  await press(page, "Walk through one step");
  await audit(page, "Explain", ".panel");
  for (const name of ["Keys and gestures", "Share"]) {
    await press(page, name);
    if (name === "Share") await ready(page.getByRole("dialog"));
    await audit(page, name, "dialog");
    await press(page, "Close");
  }
  await press(page, "Design");
  await press(page, "bob");
  await page.locator(".add summary").click();
  await audit(page, "Properties", ".studio, .stage");
  await tab(page, "Source");
  await page.getByRole("textbox", { name: "Source" }).fill('{ "');
  await expect(page.getByRole("alert")).toContainText("Line 1");
  await page.keyboard.press("Control+Space");
  await audit(page, "Source", ".studio, .top");
});

test("axe finds nothing on a phone, or in the example chapter", async ({ page, open, site }) => {
  await page.setViewportSize({ width: 390, height: 844 });
  const figure = await open("scene=stiff-spring");
  await expect(call(figure, "advance", 20)).rejects.toThrow("diverged");
  await audit(page, "a halted run");
  await press(page, "Scenes");
  await audit(page, "the drawer");
  await page.goto(`${site.url}notes/why-simulations-explode.html`);
  await page.locator("kinelab-figure").evaluateAll((figures) => Promise.all(figures.map(({ ready }) => ready)));
  await audit(page, "the chapter");
});
