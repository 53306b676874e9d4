// What comes out on paper.

import { inflateSync } from "node:zlib";
import { PNG } from "pngjs";
import { COLORS, expect, find, pixels, ready, test } from "./support/test.js";

/** The colour pictures in a PDF that are as large as a figure's. */
function picturesIn(pdf) {
  const heads = pdf.toString("latin1").matchAll(/<<\/Type \/XObject\s+\/Subtype \/Image\b([^>]*?)>> stream\n/g);
  return [...heads].flatMap(({ 0: head, 1: keys, index }) => {
    const [width, height, length] = ["Width", "Height", "Length"].map((key) => Number(keys.match(`/${key} (\\d+)`)[1]));
    if (width < 100 || keys.includes("/DeviceGray")) return [];
    const rgb = inflateSync(pdf.subarray(index + head.length, index + head.length + length));
    const data = Buffer.alloc(4 * width * height, 255);
    for (let pixel = 0; pixel < width * height; pixel++) rgb.copy(data, 4 * pixel, 3 * pixel, 3 * pixel + 3);
    return { width, height, data };
  });
}

const darkShare = (picture) => find(picture, (r, g, b) => r + g + b < 200).count / (picture.width * picture.height);

test("a dark page prints light figures, and is dark again afterwards", async ({ page, notes }) => {
  await page.emulateMedia({ colorScheme: "dark" });
  await notes(`<kinelab-figure scene="spring" paused></kinelab-figure><div style="height: 2000px"></div>
    <kinelab-figure scene="newtons-cradle" theme="dark"></kinelab-figure>`);
  await page
    .locator("kinelab-figure")
    .last()
    .evaluate((element) => element.ready);
  const figure = await ready(page);
  expect(darkShare(await pixels(figure))).toBeGreaterThan(0.8);
  const pictures = picturesIn(await page.pdf());
  expect(pictures).toHaveLength(2);
  for (const picture of pictures) expect(darkShare(picture)).toBeLessThan(0.05);
  expect(darkShare(await pixels(figure))).toBeGreaterThan(0.8);
});

test("Share's frame prints its picture though it was never scrolled to", async ({ page, open, host }) => {
  await open("scene=spring&paused=1");
  await page.getByRole("button", { name: "Share" }).click();
  const snippet = await page.getByRole("textbox", { name: "Snippet" }).inputValue();
  const course = await host({
    files: { "/index.html": `<!doctype html><div style="height: 9000px"></div>${snippet}` },
  });
  // Another name for this machine is another site, whose frames the browser keeps in a process of their own.
  await page.goto(course.url.replace("127.0.0.1", "localhost"));
  await ready(page.frameLocator("iframe"));
  const pictures = picturesIn(await page.pdf());
  expect(pictures).toHaveLength(1);
  expect(find(pictures[0], COLORS.blue).count).toBeGreaterThan(100);
});

test("a figure whose graphics context was taken from it still prints", async ({ page, notes, expectedErrors }) => {
  expectedErrors.push(/lost/i);
  await page.addInitScript(() => {
    const { createProgram } = WebGL2RenderingContext.prototype;
    WebGL2RenderingContext.prototype.createProgram = function () {
      window.gl = this;
      return createProgram.call(this);
    };
  });
  await notes('<div style="height: 2000px"></div><kinelab-figure scene="spring"></kinelab-figure>');
  await ready(page);
  // A browser does this to the oldest context, when a page has more frames than it allows contexts.
  await page.evaluate(() => window.gl.getExtension("WEBGL_lose_context").loseContext());
  // What is drawn in 2D goes into a PDF as paths, so the picture is taken from the canvas as it is printed.
  await page.locator("canvas").evaluate((canvas) =>
    addEventListener("beforeprint", () => {
      window.printed = canvas.toDataURL().split(",")[1];
    }),
  );
  await page.pdf();
  const picture = PNG.sync.read(Buffer.from(await page.evaluate(() => window.printed), "base64"));
  expect(find(picture, COLORS.blue).count).toBeGreaterThan(100);
});
