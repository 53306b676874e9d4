// Drawing: the frames that the full page shows on this machine's own GPU, with a heavy scene of each kind playing.

import { spawnSync } from "node:child_process";
import { launchOnHardware } from "../tests/browser/support/chromium.js";
import { serve } from "../tests/browser/support/server.js";
import { COMMAND, row, verify } from "./support.js";

const ON_THE_CPU = ["sphere-pile", "fireworks", "drape", "dam-break"];
const SCENES = {
  webgpu: [...ON_THE_CPU, "million-sparks", "great-dam-break", "great-galaxies", "fine-cloth"],
  webgl2: ON_THE_CPU,
};
const SOFTWARE = /swiftshader|llvmpipe|software|^$/i;

/** Whether the machine has a hardware GPU. It asks the command, since a browser that requires a GPU does not start without one. */
function hasRealGpu() {
  const flags = ["--precision=f32", "--backend=gpu", "--time=0"];
  const { status, stderr } = spawnSync(COMMAND, ["run", "spring", ...flags], { encoding: "utf8" });
  return status === 0 && !stderr.includes("software");
}

function adapterName() {
  const context = document.createElement("canvas").getContext("webgl2");
  return context?.getParameter(context.getExtension("WEBGL_debug_renderer_info").UNMASKED_RENDERER_WEBGL) ?? "";
}

/** Measures a figure's frame rate and playing speed. A snapshot stalls a run on the GPU, so none is taken while timing. */
async function watch(figure, [settling, timed]) {
  const wait = async (seconds) => {
    const start = await new Promise(requestAnimationFrame);
    let [frames, now] = [0, start];
    for (; now - start < 1000 * seconds; frames++) now = await new Promise(requestAnimationFrame);
    return { frames, seconds: (now - start) / 1000 };
  };
  await figure.ready;
  await wait(settling);
  const before = await figure.snapshot();
  const { frames, seconds } = await wait(timed);
  await figure.pause();
  const { time, points } = await figure.snapshot();
  return { rate: frames / seconds, playingSpeed: (time - before.time) / seconds, points, renderer: figure.renderer };
}

export async function drawing() {
  if (!hasRealGpu()) return [["Drawing", "there is no real GPU", "", "not measured"]];
  const rows = [];
  for (const [backEnd, names] of Object.entries(SCENES)) {
    const [site, browser] = await Promise.all([serve(), launchOnHardware()]);
    try {
      const page = await browser.newPage({ viewport: { width: 1920, height: 1080 }, serviceWorkers: "block" });
      verify(!SOFTWARE.test(await page.evaluate(adapterName)), "Drawing: the browser did not reach the GPU.");
      if (backEnd === "webgl2") await page.addInitScript(() => delete Navigator.prototype.gpu);
      for (const name of names) {
        await page.goto(`${site.url}?${name}#scene=${name}`);
        const { rate, playingSpeed, points, renderer } = await page.locator("kinelab-figure").evaluate(watch, [3, 4]);
        verify(renderer === backEnd, `Drawing: the page drew with ${renderer}, and not ${backEnd}.`);
        const { view } = await (await fetch(`${site.url}scenes/${name}.json`)).json();
        const share = playingSpeed / (view?.speed ?? 1);
        const measured = `${rate.toFixed(0)} frames a second, at ${(100 * share).toFixed(0)}% of its speed`;
        const workload = `Drawing, ${backEnd}: ${name}, ${points} points`;
        rows.push(row(workload, measured, "55, at 95%", rate >= 55 && share >= 0.95));
      }
    } finally {
      await browser.close();
      site.close();
    }
  }
  return rows;
}
