import { COLORS, call, difference, expect, find, frames, pixels, test, timeOf } from "./support/test.js";
import { watchWasm } from "./support/wasm.js";

test("with neither back end the run and its plots go on, with a note on why @none", async ({ page, open }) => {
  const figure = await open("scene=bouncing-ball");
  await expect(page.getByRole("status")).toContainText("neither WebGPU nor WebGL2");
  await expect.poll(() => timeOf(figure)).toBeGreaterThan(1);
  expect(find(await pixels(figure), COLORS.orange).count).toBeGreaterThan(200);
  await expect(page.locator(".plot .curve").first()).toHaveAttribute("d", /(L[^L]+){30}/);
});

test("a browser without wasm SIMD is told that it is too old", async ({ page, site }) => {
  await page.addInitScript(() => {
    WebAssembly.validate = () => false;
  });
  await page.goto(site.url);
  await expect(page.getByRole("alert")).toContainText("This browser is too old");
});

test("a lost device is replaced, with the run and the picture intact @both", async ({ page, open, expectedErrors }) => {
  expectedErrors.push(/lost|destroyed/i);
  await page.addInitScript(() => {
    const { requestDevice } = GPUAdapter.prototype;
    const { createProgram } = WebGL2RenderingContext.prototype;
    window.devices = new Set();
    GPUAdapter.prototype.requestDevice = async function (...args) {
      const device = await requestDevice.apply(this, args);
      window.devices.add(device);
      return device;
    };
    WebGL2RenderingContext.prototype.createProgram = function () {
      window.devices.add(this);
      return createProgram.call(this);
    };
  });
  const figure = await open("scene=newtons-cradle&ui=canvas&paused=1");
  const renderer = await figure.evaluate((element) => element.renderer);
  await call(figure, "advance", 1);
  const state = await call(figure, "snapshot");
  const picture = await pixels(figure);
  for (const losses of [1, 2]) {
    await call(figure, "reset");
    await pixels(figure);
    await call(figure, "advance", 0.5);
    await page.evaluate(() => {
      const device = [...window.devices].at(-1);
      return device.destroy ? device.destroy() : device.getExtension("WEBGL_lose_context").loseContext();
    });
    await call(figure, "advance", 0.5);
    await expect.poll(() => page.evaluate(() => window.devices.size)).toBe(losses + 1);
    await expect.poll(async () => difference(picture, await pixels(figure))).toBeLessThan(0.001);
    expect(await call(figure, "snapshot")).toEqual(state);
  }
  expect(await figure.evaluate((element) => element.renderer)).toBe(renderer);
});

test("a figure that is resized again and again leaves nothing in the engine's memory", async ({ page, open }) => {
  await page.addInitScript(watchWasm);
  const figure = await open("scene=spring&ui=canvas&paused=1");
  const inUse = [];
  for (let turn = 0; turn < 12; turn++) {
    for (const side of [500, 200]) {
      await page.setViewportSize({ width: side, height: side });
      await frames(figure, 3);
    }
    inUse.push(await page.evaluate(() => window.engines[0].bytesInUse()));
  }
  // The memory in use goes up and down a little with the frames that are under way.
  expect(Math.min(...inUse.slice(8))).toBeLessThanOrEqual(Math.max(...inUse.slice(0, 4)));
});
