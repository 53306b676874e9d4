import { join } from "node:path";
import { launchOptions, onMesa } from "./support/chromium.js";

process.chdir(join(import.meta.dirname, "../.."));

/** Flags that paint text and plots on the CPU, which is far quicker than a software GPU. The gallery's pictures go without them. */
const PAINTING = ["--disable-gpu-rasterization", "--disable-accelerated-2d-canvas"];

/** A test runs on WebGL2, which starts quickest, unless its title says otherwise. */
function project(backEnd, filters) {
  const options = launchOptions(backEnd);
  const { args, ...others } = backEnd === "webgl2" && process.env.KINELAB_MESA ? onMesa(options) : options;
  return {
    name: backEnd,
    use: { backEnd, launchOptions: { ...others, args: [...args, ...PAINTING] } },
    ...filters,
  };
}

export default {
  outputDir: "../../test-results",
  reporter: "list",
  // A single worker leaves a core idle while it waits for a page. A software GPU takes every core, so more than two gain little.
  workers: 2,
  fullyParallel: true,
  // Drawing in software is slow, and slower still beside the other worker or on a busy machine.
  timeout: 300_000,
  expect: { timeout: 40_000 },
  use: {
    viewport: { width: 1100, height: 640 },
    // Most of the suite's time goes on shading pixels. The gallery's pictures have them all.
    deviceScaleFactor: 0.5,
    actionTimeout: 60_000,
    // Saving the site for use offline would add its every file to each test's requests.
    serviceWorkers: "block",
  },
  projects: [
    project("webgpu", { grep: /@both|@webgpu/ }),
    project("webgl2", { grepInvert: /@none|@webgpu/ }),
    project("none", { grep: /@none/ }),
  ],
};
