import { join } from "node:path";
import { launchOptions } from "./support/chromium.js";

process.chdir(join(import.meta.dirname, "../.."));

/** A test runs on WebGL2, which starts quickest, unless its title says otherwise. */
const project = (backEnd, filters) => ({
  name: backEnd,
  use: { backEnd, launchOptions: launchOptions(backEnd) },
  ...filters,
});

export default {
  outputDir: "../../test-results",
  reporter: "list",
  workers: 1,
  // Drawing in software is slow, and slower still on a busy machine.
  timeout: 180_000,
  expect: { timeout: 20_000 },
  use: { viewport: { width: 1100, height: 640 }, actionTimeout: 30_000 },
  projects: [
    project("webgpu", { grep: /@both/ }),
    project("webgl2", { grepInvert: /@none/ }),
    project("none", { grep: /@none/ }),
  ],
};
