// A smoke test in Firefox. Playwright drives only its own build of Firefox, so this goes through WebDriver BiDi.

import { PNG } from "pngjs";
import puppeteer from "puppeteer-core";
import { onPath } from "./support/chromium.js";
import { COLORS, expect, find, kinelab, test } from "./support/test.js";

/** On Linux, Firefox has WebGL2 only in a window. Without one, the page draws in 2D. */
const hasDisplay = Boolean(process.env.DISPLAY);

test("Firefox plays, draws, edits and shares, with the command's bits @outside", async ({ site }) => {
  const executablePath = process.env.FIREFOX || onPath(["firefox", "firefox-esr"]);
  expect(executablePath, "Install Firefox, or name it in FIREFOX.").toBeTruthy();
  const browser = await puppeteer.launch({
    browser: "firefox",
    headless: !hasDisplay,
    executablePath,
    extraPrefsFirefox: { "webgl.force-enabled": true },
  });
  try {
    const page = await browser.newPage();
    const errors = [];
    page.on("pageerror", (error) => errors.push(String(error)));
    await page.setViewport({ width: 1100, height: 640 });
    await page.goto(`${site.url}#scene=newtons-cradle`);
    const figure = await page.waitForSelector("kinelab-figure:defined");
    await page.waitForFunction(async (figure) => (await figure.snapshot()).time > 0.2, {}, figure);
    const { renderer, snapshot } = await figure.evaluate(async (figure) => {
      figure.pause();
      await figure.reset();
      await figure.advance(1);
      return { renderer: figure.renderer, snapshot: await figure.snapshot() };
    });
    if (hasDisplay) expect(renderer).not.toBe("none");
    expect(snapshot.hash).toBe(JSON.parse(kinelab(["run", "newtons-cradle", `--time=${snapshot.time}`])).hash);
    const picture = await (await figure.$(">>> canvas")).screenshot();
    expect(find(PNG.sync.read(Buffer.from(picture)), COLORS.any).count).toBeGreaterThan(500);

    const press = (label) =>
      figure.evaluate(({ shadowRoot }, label) => {
        [...shadowRoot.querySelectorAll("button")]
          .find((candidate) => (candidate.ariaLabel ?? candidate.textContent).trim() === label)
          .click();
      }, label);
    await press("Design");
    await page.waitForSelector("kinelab-figure >>> .outline button");
    await press("Share");
    await page.waitForSelector('kinelab-figure >>> [aria-label^="QR code"]');
    expect(errors).toEqual([]);
  } finally {
    await browser.close();
  }
});
