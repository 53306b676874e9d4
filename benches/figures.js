// Figures: the memory of thirty on a page beside that of one, and what is left after making and removing 200.

import { readFileSync } from "node:fs";
import { launch } from "../tests/browser/support/chromium.js";
import { serve } from "../tests/browser/support/server.js";
import { watchWasm } from "../tests/browser/support/wasm.js";
import { usage } from "./page-memory.js";
import { row } from "./support.js";

async function visitEach(page) {
  for (const figure of await page.locator("kinelab-figure").all()) {
    await figure.scrollIntoViewIfNeeded();
    await figure.evaluate((element) => element.advance(1));
    await page.waitForTimeout(150);
  }
}

const churn = (page, count, names) =>
  page.evaluate(
    async ([count, names]) => {
      for (let made = 0; made < count; made++) {
        const figure = document.createElement("kinelab-figure");
        figure.setAttribute("scene", names[made % names.length]);
        figure.setAttribute("paused", "");
        document.body.prepend(figure);
        await figure.advance(0.25);
        await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
        figure.remove();
      }
      await new Promise((resolve) => setTimeout(resolve, 500));
    },
    [count, names],
  );

export async function figures() {
  const names = JSON.parse(readFileSync("dist/gallery.json", "utf8")).map(({ name }) => name);
  // What is measured is the cost of a figure, so those on the page have a few bodies and no groups of points.
  const small = names.filter((name) => !JSON.parse(readFileSync(`scenes/${name}.json`, "utf8")).groups);
  const notes = (count) =>
    `<!doctype html><script type="module" src="kinelab.js"></script>${Array.from(
      { length: count },
      (_, index) =>
        `<p style="height: 300px"></p><kinelab-figure scene="${small[index % small.length]}" paused></kinelab-figure>`,
    ).join("")}`;
  const site = await serve({ files: { "/1.html": notes(1), "/30.html": notes(30) } });
  const browser = await launch("webgpu");
  const visit = async (count) => {
    const page = await browser.newPage({ viewport: { width: 900, height: 700 } });
    await page.addInitScript(watchWasm);
    await page.goto(`${site.url}${count}.html`);
    await visitEach(page);
    return page;
  };
  const [single, chapter] = [await visit(1), await visit(30)];
  const [one, thirty] = [await usage(single), await usage(chapter)].map(({ total }) => total / 2 ** 20);
  await chapter.close();

  // The heaps grow to hold the largest scene once. What matters is whether they go on growing.
  await single.setViewportSize({ width: 400, height: 300 });
  await churn(single, 2 * names.length, names);
  const before = await usage(single);
  await churn(single, 200, names);
  const after = await usage(single);
  await browser.close();
  site.close();
  const [wasm, nodes, listeners, total] = ["wasm", "nodes", "listeners", "total"].map(
    (key) => after[key] - before[key],
  );
  const left = `${wasm} bytes of wasm, ${nodes} nodes, ${listeners} listeners; ${(total / 1024).toFixed(0)} KiB in all`;
  return [
    row(
      "Thirty figures: memory",
      `${(thirty / one).toFixed(2)}× (${one.toFixed(1)} to ${thirty.toFixed(1)} MiB)`,
      "at most 3× one",
      thirty <= 3 * one,
    ),
    row("200 figures removed", left, "nothing left", wasm <= 0 && nodes <= 0 && listeners <= 0),
  ];
}
