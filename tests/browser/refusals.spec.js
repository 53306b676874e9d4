// Browsers whose WebGPU refuses something that this one takes.

import { COLORS, call, expect, expectRunning, find, pixels, test } from "./support/test.js";

test.use({ viewport: { width: 520, height: 400 } });

const SMALL_DAM = "scene=great-dam-break&set.parameters.particles.value=601&ui=canvas&paused=1";
const REFUSAL = /invalid|error while|entry.?point|refused/i;
const rendererOf = (figure) => figure.evaluate((element) => element.renderer);

/** Runs in the page, and has the browser's own compiler refuse the shaders that hold some text. */
function refuseShaders(text) {
  const { createShaderModule } = GPUDevice.prototype;
  GPUDevice.prototype.createShaderModule = function ({ code, ...others }) {
    return createShaderModule.call(this, { ...others, code: code.includes(text) ? `${code} refused` : code });
  };
}

/** Runs in the page, and has the browser refuse the pipelines that have an entry point. */
function refusePipelines(entryPoint) {
  for (const [method, stage] of [
    ["createRenderPipeline", "fragment"],
    ["createComputePipeline", "compute"],
  ]) {
    const create = GPUDevice.prototype[method];
    GPUDevice.prototype[method] = function (descriptor) {
      if (descriptor[stage]?.entryPoint === entryPoint) descriptor[stage].entryPoint = "refused";
      return create.call(this, descriptor);
    };
  }
}

test("a browser that does not know the limits for each stage, as Chrome before 146, keeps WebGPU @webgpu", async ({
  page,
  open,
}) => {
  await page.addInitScript(() => {
    const unknown = Object.keys(GPUSupportedLimits.prototype).filter((name) => /In(Vertex|Fragment)Stage$/.test(name));
    for (const name of unknown) delete GPUSupportedLimits.prototype[name];
    window.unknown = unknown;
    const { requestDevice } = GPUAdapter.prototype;
    GPUAdapter.prototype.requestDevice = async function (descriptor) {
      window.asked = descriptor.requiredLimits;
      const name = unknown.find((name) => descriptor.requiredLimits[name] !== undefined);
      if (name) throw new DOMException(`The limit "${name}" is not recognized.`, "OperationError");
      return requestDevice.call(this, descriptor);
    };
  });
  await open("scene=spring&ui=canvas");
  expect(await rendererOf(await expectRunning(page))).toBe("webgpu");
  expect(await page.evaluate(() => [window.unknown.length, "maxBufferSize" in window.asked])).toEqual([4, true]);
});

for (const [name, text] of [
  ["solids", "fn cast_shadow"],
  ["liquids", "fn smooth_depths_across"],
]) {
  test(`where the shader of ${name} is refused, WebGL2 draws @webgpu`, async ({ page, open, expectedErrors }) => {
    expectedErrors.push(REFUSAL);
    await page.addInitScript(refuseShaders, text);
    const figure = await open(SMALL_DAM);
    expect(await rendererOf(figure)).toBe("webgl2");
    expect(find(await pixels(figure), COLORS.any).count).toBeGreaterThan(500);
  });
}

test("where a pipeline is refused only when it is first needed, the scene is drawn in 2D @webgpu", async ({
  page,
  open,
  expectedErrors,
}) => {
  expectedErrors.push(REFUSAL);
  await page.addInitScript(refusePipelines, "find_normal");
  const figure = await open(SMALL_DAM);
  await expect(page.getByRole("status")).toContainText("in 2D");
  expect(find(await pixels(figure), COLORS.any).count).toBeGreaterThan(500);
});

test("where a kernel is refused, the CPU takes the steps that the GPU skipped @webgpu", async ({
  page,
  open,
  site,
  expectedErrors,
}) => {
  expectedErrors.push(REFUSAL);
  await page.addInitScript(refusePipelines, "step_uncoupled");
  const scene = { version: 1, gravity: [0, -2, 0], solver: { precision: "f32", dt: 0.01 }, bodies: [{ id: "stone" }] };
  site.files["/fall.json"] = JSON.stringify(scene);
  const figure = await open("src=fall.json&ui=canvas&paused=1");
  await page.locator("canvas").press("g");
  await page.getByLabel("Take the steps on").selectOption("gpu");
  await call(figure, "advance", 1);
  expect((await call(figure, "snapshot")).bodies[0].position[1]).toBeCloseTo(-1, 4);
  await expect(page.getByRole("region", { name: "Performance" })).toContainText("refused a shader");
  expect(await rendererOf(figure)).toBe("webgpu");
});
