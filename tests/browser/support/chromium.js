// Finds a Chromium, and says how to start it. Run by itself, it prints the one that it found.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "@playwright/test";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];

export function findChromium() {
  const onPath = (process.env.PATH ?? "").split(delimiter).flatMap((folder) => NAMES.map((name) => join(folder, name)));
  return process.env.CHROMIUM || [...onPath, chromium.executablePath()].find((path) => existsSync(path));
}

const QUIET = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--no-first-run",
  "--disable-quic",
];

/** Software adapters, so that the results are the same on any machine. They prove pictures, and never speed. */
const BACK_ENDS = {
  webgpu: [
    "--enable-unsafe-webgpu",
    "--enable-unsafe-swiftshader",
    "--use-angle=swiftshader",
    "--enable-features=Vulkan",
    "--use-vulkan=swiftshader",
    "--use-webgpu-adapter=swiftshader",
  ],
  // `navigator.gpu` is there but has no adapter, so this is reached by the page's own fallback.
  webgl2: ["--enable-unsafe-swiftshader"],
  none: ["--disable-3d-apis"],
};

export function launchOptions(backEnd) {
  return { executablePath: findChromium(), args: [...QUIET, ...BACK_ENDS[backEnd]] };
}

export const launch = (backEnd) => chromium.launch(launchOptions(backEnd));

if (process.argv[1]?.endsWith("chromium.js")) console.log(findChromium() ?? "");
