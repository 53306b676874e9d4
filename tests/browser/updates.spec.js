// A site that is replaced while browsers have parts of it, and a network that stops answering.

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { expect, expectRunning, ready, test } from "./support/test.js";

test.use({ viewport: { width: 700, height: 500 } });

const digest = (bytes) => `sha256-${createHash("sha256").update(bytes).digest("base64")}`;
const MODULE = "kinelab-webgl.wasm";

/** Another build: its module ends in one more custom section, and its script says which edition it is. */
function nextBuild(edition) {
  const module = readFileSync(`dist/${MODULE}`);
  const newer = Buffer.concat([module, Buffer.from([0, 2, 1, 64 + edition])]);
  const script = readFileSync("dist/kinelab.js", "utf8").replace(digest(module), digest(newer));
  return { [`/${MODULE}`]: newer, "/kinelab.js": `${script}window.edition = ${edition};` };
}

test("a cached script never runs a newer module, and a reload brings the newer script", async ({
  page,
  host,
  expectedErrors,
}) => {
  expectedErrors.push(/integrity|digest/i);
  // The script stays in the browser's cache, and the module is gone from it.
  const intercept = (path, _, response) =>
    void response.setHeader("Cache-Control", path.endsWith(".js") ? "max-age=600" : "no-store");
  const notes = '<!doctype html><script type="module" src="kinelab.js"></script><kinelab-figure scene="spring">';
  const site = await host({ files: { "/notes.html": notes }, intercept });
  const visit = async (path) => {
    await page.goto("about:blank");
    await page.goto(site.url + path);
  };
  await visit("notes.html");
  await ready(page);

  Object.assign(site.files, nextBuild(2));
  await visit("notes.html");
  await expect(page.getByRole("alert")).toContainText("has been updated");
  await page.reload();
  await expectRunning(page);
  expect(await page.evaluate(() => window.edition)).toBe(2);

  // The full page has nothing around it to lose, and reloads by itself.
  Object.assign(site.files, nextBuild(3));
  await visit("#scene=spring&ui=canvas");
  await page.waitForFunction(() => window.edition === 3);
  await expectRunning(page);

  site.files[`/${MODULE}`] = nextBuild(4)[`/${MODULE}`];
  await visit("#scene=spring&ui=canvas");
  await expect(page.getByRole("alert")).toContainText("upload all of dist/ again");
});

test.describe("after one visit", () => {
  test.use({ serviceWorkers: "allow" });

  test("the saved site is used when the network hangs, before its headers or after, and not once it is back", async ({
    page,
    host,
  }) => {
    let hang;
    const site = await host({ intercept: (_path, _request, response) => hang?.(response) });
    const visit = async (scene) => {
      await page.goto("about:blank");
      await page.goto(`${site.url}#scene=${scene}&ui=canvas`);
      await ready(page);
    };
    await visit("spring");
    await page.waitForFunction(() => navigator.serviceWorker.controller?.state === "activated");

    const silence = () => true;
    const stall = (response) => {
      response.writeHead(200, { "Content-Type": "text/html" }).write("<!doctype html>");
      return true;
    };
    for (hang of [silence, stall]) {
      const before = site.requests.length;
      await visit("newtons-cradle");
      await expectRunning(page);
      // The network is waited for once, and not again for each file.
      const asked = site.requests.slice(before).map(({ path }) => path);
      expect(asked.filter((path) => path !== "/offline.js")).toEqual(["/index.html"]);
    }

    hang = undefined;
    site.files["/kinelab.js"] = `${readFileSync("dist/kinelab.js", "utf8")}window.edition = 2;`;
    await visit("spring");
    expect(await page.evaluate(() => window.edition)).toBe(2);
  });
});
