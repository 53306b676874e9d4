// The full page after one visit, with its server gone or its site replaced.

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { expect, expectRunning, ready, test } from "./support/test.js";

test.use({ serviceWorkers: "allow", viewport: { width: 700, height: 500 } });

const stores = (page) => page.evaluate(() => caches.keys());
const digest = (text) => `sha256-${createHash("sha256").update(text).digest("base64")}`;

/** Has the browser look for a new worker, and gives the state that it ends in. */
const update = (page) =>
  page.evaluate(async () => {
    const registration = await navigator.serviceWorker.ready;
    await registration.update();
    const worker = registration.installing ?? registration.waiting ?? registration.active;
    while (!/activated|redundant/.test(worker.state)) await new Promise((resolve) => setTimeout(resolve, 50));
    return worker.state;
  });

test("it works offline, takes a new version whole or not at all, and is never stale online", async ({
  page,
  host,
  expectedErrors,
}) => {
  expectedErrors.push(/integrity|Failed to fetch|ERR_FAILED/);
  const site = await host({ folders: { "/lab/": "dist" }, headers: { "Cache-Control": "max-age=600" } });
  const visit = async (scene) => {
    await page.goto("about:blank");
    await page.goto(`${site.url}lab/#scene=${scene}&ui=canvas`);
    await ready(page);
    return page.evaluate(() => window.edition);
  };
  await visit("spring");
  expect(await update(page)).toBe("activated");
  const [first] = await stores(page);

  // The new worker is uploaded before the new script.
  const [script, worker] = ["kinelab.js", "offline.js"].map((name) => readFileSync(`dist/${name}`, "utf8"));
  const newer = `${script}window.edition = 2;`;
  const release = first.split(" ").at(-1);
  site.files["/lab/offline.js"] = worker.replace(digest(script), digest(newer)).replace(release, "second");
  expect(await update(page)).toBe("redundant");
  expect(await stores(page)).toEqual([first]);

  site.files["/lab/kinelab.js"] = newer;
  expect(await visit("spring")).toBe(2);
  expect(await update(page)).toBe("activated");
  expect(await stores(page)).toEqual([first.replace(release, "second")]);

  site.close();
  expect(await visit("newtons-cradle")).toBe(2);
  await expectRunning(page);
  const isServed = (address) => page.evaluate((address) => fetch(address).then(Boolean, () => false), address);
  expect([await isServed("kinelab-importer.wasm"), await isServed("kinelab-importer.wasm?build=other")]).toEqual([
    true,
    false,
  ]);
});
