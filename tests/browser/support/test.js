// The fixtures and helpers that the browser tests share. Any error on a page's console fails its test.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test as base, expect } from "@playwright/test";
import { PNG } from "pngjs";
import { serve } from "./server.js";

export { expect };

/** A list that grows with each error on the console of any of a context's pages. */
export function errorsOf(context) {
  const errors = [];
  context.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  context.on("weberror", (error) => errors.push(String(error.error().stack)));
  return errors;
}

export const test = base.extend({
  backEnd: ["webgl2", { option: true }],

  /** Starts servers, which stop when the test ends. */
  host: async ({ backEnd: _ }, use) => {
    const started = [];
    await use(async (options) => started[started.push(await serve(options)) - 1]);
    for (const server of started) server.close();
  },

  site: async ({ host }, use) => use(await host({ headers: { "Access-Control-Allow-Origin": "*" } })),

  /** The patterns of the console errors that a test brings about on purpose. */
  expectedErrors: [
    async ({ context }, use) => {
      const errors = errorsOf(context);
      const expected = [];
      await use(expected);
      expect(errors.filter((error) => !expected.some((pattern) => pattern.test(error)))).toEqual([]);
    },
    { auto: true },
  ],

  /** Opens the full page on a fragment, and returns its figure. */
  open: async ({ page, site }, use) => {
    await use(async (fragment) => {
      await page.goto(`${site.url}#${fragment}`);
      return ready(page);
    });
  },

  /** Opens a page of notes, on an origin of its own, that has the script and then this HTML. */
  notes: async ({ page, site, host }, use) => {
    await use(async (html, options = {}) => {
      const body = `<!doctype html><meta charset="utf-8"><script type="module" src="${site.url}kinelab.js"></script>${html}`;
      const server = await host({ folders: {}, ...options, files: { "/notes/index.html": body, ...options.files } });
      await page.goto(`${server.url}notes/`);
      return server;
    });
  },
});

export const GALLERY = readFileSync("scenes/topics.txt", "utf8").match(/^[a-z].*/gm);

/** The first figure in a page or a frame, once its scene is loaded. */
export async function ready(scope) {
  const figure = scope.locator("kinelab-figure").first();
  await figure.evaluate(async (element) => {
    await customElements.whenDefined("kinelab-figure");
    // A change of the address reaches the figure a moment after it is made.
    await new Promise((resolve) => setTimeout(resolve));
    await element.ready;
  });
  return figure;
}

export const call = (figure, method, ...args) =>
  figure.evaluate((element, [method, args]) => element[method](...args), [method, args]);
export const timeOf = async (figure) => (await call(figure, "snapshot")).time;
export const frames = (figure, count = 2) =>
  figure.evaluate(async (_, count) => {
    for (let frame = 0; frame < count; frame++) await new Promise(requestAnimationFrame);
  }, count);

export function kinelab(args, input) {
  return execFileSync(process.env.KINELAB ?? "target/release/kinelab", args, {
    input,
    encoding: "utf8",
    stdio: "pipe",
    maxBuffer: 64 << 20,
  });
}

const OVERLAYS = ".legend, .tools, .foot, .notices, .toolbar, .forces, .performance";

/**
 * What is on the screen where the picture is, without what is written over it. It makes few calls to the page, since each
 * waits for a frame while a scene plays.
 */
export async function pixels(figure) {
  const handle = await figure.locator("canvas").first().elementHandle();
  await handle.evaluate(async (canvas, overlays) => {
    canvas.scrollIntoViewIfNeeded();
    // A frame to find that it is in view, one to draw it, and two for the picture to reach the screen.
    for (let frame = 0; frame < 4; frame++) await new Promise(requestAnimationFrame);
    for (const { style } of canvas.getRootNode().querySelectorAll(overlays)) {
      style.visibility = "hidden";
    }
    // The focus ring is blue, and would be taken for a body.
    canvas.style.outline = "none";
  }, OVERLAYS);
  const { x, y, width, height } = await handle.boundingBox();
  const [left, top] = [Math.floor(x), Math.floor(y)];
  const clip = { x: left, y: top, width: Math.ceil(x + width) - left, height: Math.ceil(y + height) - top };
  const screenshot = await figure.page().screenshot({ clip, caret: "initial", scale: "css" });
  await handle.evaluate((canvas, overlays) => {
    for (const { style } of canvas.getRootNode().querySelectorAll(overlays)) style.visibility = "";
  }, OVERLAYS);
  return PNG.sync.read(screenshot);
}

export const COLORS = {
  any: (r, g, b) => Math.max(r, g, b) - Math.min(r, g, b) > 40,
  blue: (r, g, b) => b > r + 60 && b > g + 20,
  orange: (r, g, b) => r > b + 80 && g > b + 40 && r > g + 20,
  green: (r, g, b) => g > r + 60 && g > b + 15,
  magenta: (r, g, b) => r > g + 60 && b > g + 60,
};

/** How many pixels are of a colour, and where their middle is. */
export function find({ data, width }, isColor) {
  let count = 0;
  let x = 0;
  let y = 0;
  for (let index = 0; index < data.length / 4; index++) {
    if (!isColor(data[4 * index], data[4 * index + 1], data[4 * index + 2])) continue;
    count++;
    x += index % width;
    y += Math.floor(index / width);
  }
  return { count, x: x / count, y: y / count };
}

export async function expectRunning(scope) {
  const figure = await ready(scope);
  await figure.scrollIntoViewIfNeeded();
  await expect.poll(() => timeOf(figure)).toBeGreaterThan(0.1);
  await call(figure, "pause");
  expect(find(await pixels(figure), COLORS.any).count).toBeGreaterThan(50);
  return figure;
}

/** The fraction of the pixels that differ visibly. */
export function difference(first, second) {
  expect([first.width, first.height]).toEqual([second.width, second.height]);
  const differs = (index) => Math.abs(first.data[index] - second.data[index]) > 12;
  let count = 0;
  for (let index = 0; index < first.data.length; index += 4) {
    if (differs(index) || differs(index + 1) || differs(index + 2)) count++;
  }
  return count / (first.width * first.height);
}

/** Where on the page the things of a colour are drawn. */
export async function locate(figure, isColor) {
  const found = find(await pixels(figure), isColor);
  const box = await figure.locator("canvas").first().boundingBox();
  expect(found.count).toBeGreaterThan(20);
  return { ...found, x: box.x + found.x, y: box.y + found.y };
}

export async function drag(page, from, [right, down], options) {
  await page.mouse.move(from.x, from.y);
  await page.mouse.down(options);
  await page.mouse.move(from.x + right, from.y + down, { steps: 6 });
  await page.mouse.up(options);
}

/** A picture of one colour. */
export function plainImage([r, g, b]) {
  const image = new PNG({ width: 8, height: 8 });
  image.data.fill(Buffer.from([r, g, b, 255]));
  return image;
}
