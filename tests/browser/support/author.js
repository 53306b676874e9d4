// Design mode, as its tests use it.

import { readFileSync } from "node:fs";
import { call, drag, expect, kinelab } from "./test.js";

/** What an author does with the mouse and the keys. */
export function author(page) {
  const press = (name) => page.getByRole("button", { name, exact: true }).click();
  const handle = async (name) => {
    const { x, y, width, height } = await page.locator(`[data-handle=${name}]`).boundingBox();
    return { x: x + width / 2, y: y + height / 2 };
  };
  return {
    press,
    handle,
    pull: async (name, by) => drag(page, await handle(name), by),
    async add(list, type) {
      await page.locator(".add summary").click();
      await page.locator(".add").getByRole("group", { name: list }).getByText(type, { exact: true }).click();
    },
    field: (name) => page.locator(".studio").getByRole("textbox", { name, exact: true }),
    async enter(name, text) {
      await page.locator(".studio").getByRole("textbox", { name, exact: true }).fill(text);
      await page.keyboard.press("Enter");
    },
    /** Opens a folded property. */
    unfold: (name) =>
      page
        .locator(".chosen summary")
        .filter({ has: page.getByText(name, { exact: true }) })
        .last()
        .click(),
    /** The text of the Source tab. It leaves the Properties tab showing. */
    async source() {
      await page.getByRole("tab", { name: "Source" }).click();
      const text = await page.getByRole("textbox", { name: "Source" }).inputValue();
      await page.getByRole("tab", { name: "Properties" }).click();
      return text;
    },
    /** Presses a button that asks for files, and gives it these, by their names. */
    async give(label, files) {
      const [chooser] = await Promise.all([page.waitForEvent("filechooser"), press(label)]);
      const mimeType = "application/octet-stream";
      await chooser.setFiles(
        Object.entries(files).map(([name, bytes]) => ({ name, mimeType, buffer: Buffer.from(bytes) })),
      );
    },
    /** Presses a button that saves a file, and returns the file's name and its bytes. */
    async save(label = "Save as a file") {
      const [download] = await Promise.all([page.waitForEvent("download"), press(label)]);
      return { name: download.suggestedFilename(), bytes: readFileSync(await download.path()) };
    },
    kept: () => expect(page.locator(".keeping")).toContainText("is kept"),
    async slide(name, fraction) {
      const slider = page.locator(".studio").getByRole("slider", { name, exact: true });
      await slider.click({ position: { x: fraction * (await slider.boundingBox()).width, y: 8 } });
    },
  };
}

/** The scene that the figure's link opens. */
export const sceneOf = async (figure) => JSON.parse(kinelab(["convert", await call(figure, "link")]));

export async function begin(page, open) {
  const figure = await open("scene=spring&paused=1");
  await author(page).press("New");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("My scene");
  return figure;
}

/** Opens a text as a file, and goes into design mode. The text's scene must have a title. */
export async function design(page, open, text, others = {}) {
  const figure = await open("scene=spring&paused=1");
  await author(page).give("Open files", { "week3.json": text, ...others });
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(/title"?: ?["'](.*?)["']/.exec(text)[1]);
  await author(page).press("Design");
  return figure;
}

/** Uses some of design mode's buttons and fields, chosen by a seed. It works within the page, since a real click takes a frame. */
export function editAtRandom(figure, seed, edits) {
  const edit = (element, { seed, edits }) => {
    const all = (selector) => [...element.shadowRoot.querySelectorAll(selector)].filter((found) => !found.hidden);
    let state = seed + 1;
    const pick = (list) => {
      state = (state * 48271) % 2147483647;
      return list[state % list.length];
    };
    const use = (control) => {
      control?.dispatchEvent(new PointerEvent("pointerdown", { bubbles: true, pointerType: "mouse" }));
      if (control?.matches("button, [type=checkbox]")) return control.click();
      if (control?.options) control.value = pick([...control.options]).value;
      else if (control) control.value = control.type === "range" ? pick([60, 90, 120]) : pick(["a", "b", "0.5"]);
      for (const type of ["input", "change"]) control?.dispatchEvent(new Event(type, { bubbles: true }));
    };
    const fields = ".chosen :is(input:not([type=color]), select)";
    for (let turn = 0; turn < edits; turn++) {
      use(pick(all(".outline button")));
      use(pick(all(pick([".add .menu button", ".studio .actions button", fields, fields, ".toolbar .icon"]))));
    }
    element.pause();
  };
  return figure.evaluate(edit, { seed, edits });
}
