// First load: the wasm, scripts and styles that the full page asks for, gzipped.

import { readFile } from "node:fs/promises";
import { gzipSync } from "node:zlib";
import { launch } from "../tests/browser/support/chromium.js";
import { serve } from "../tests/browser/support/server.js";
import { row, verify } from "./support.js";

export async function firstLoad() {
  const rows = [];
  for (const [backEnd, limit] of Object.entries({ webgpu: 500, webgl2: 1300 })) {
    const [site, browser] = await Promise.all([serve(), launch(backEnd)]);
    const page = await browser.newPage({ serviceWorkers: "block" });
    await page.goto(`${site.url}#paused=1`);
    const renderer = await page
      .locator("kinelab-figure")
      .evaluate((figure) => figure.ready.then(() => figure.renderer));
    await browser.close();
    site.close();
    verify(renderer === backEnd, `First load: the page drew with ${renderer}, and not ${backEnd}.`);
    const code = site.requests.filter(({ path }) => /\.(wasm|js|css|html)$/.test(path));
    const sizes = await Promise.all(code.map(async ({ path }) => gzipSync(await readFile(`dist${path}`)).length));
    const total = sizes.reduce((sum, size) => sum + size) / 1000;
    rows.push(row(`First load, ${backEnd}`, `${total.toFixed(0)} KB`, `at most ${limit} KB`, total <= limit));
  }
  return rows;
}
