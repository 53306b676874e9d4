// Finds a Chromium, and says how to start it. Run by itself, it prints the one that it found.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "@playwright/test";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];

export function onPath(names) {
  const paths = (process.env.PATH ?? "").split(delimiter).flatMap((folder) => names.map((name) => join(folder, name)));
  return paths.find((path) => existsSync(path));
}

export function findChromium() {
  return process.env.CHROMIUM || onPath(NAMES) || [chromium.executablePath()].find((path) => existsSync(path));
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

const options = (backEnd, executablePath) => ({ executablePath, args: [...QUIET, ...BACK_ENDS[backEnd]] });

/** The options for the tests. The headless shell is the same engine, and opens a page a second sooner since it has no window. */
export function launchOptions(backEnd) {
  return options(backEnd, process.env.CHROMIUM || onPath(["chromium-headless-shell"]) || findChromium());
}

/**
 * Mesa's software OpenGL draws nearly twice as fast as Chromium's own, on a Linux that has it. Thin shapes come out
 * differently, so pictures that are compared with WebGPU's are not drawn with it.
 */
export const onMesa = (options) => ({
  ...options,
  args: [
    ...options.args,
    "--enable-gpu",
    "--ignore-gpu-blocklist",
    "--use-angle=gles-egl",
    "--disable-gpu-compositing",
  ],
  env: { ...process.env, EGL_PLATFORM: "surfaceless", LIBGL_ALWAYS_SOFTWARE: "1" },
});

/** The whole browser, as readers have it. */
export const launch = (backEnd) => chromium.launch(options(backEnd, findChromium()));

/** Starts a browser for timing. Without a window it leaves the GPU alone unless it is told, and on Linux reaches it by Vulkan. */
export function launchOnHardware() {
  const vulkan = ["--use-angle=vulkan", "--enable-features=Vulkan", "--disable-vulkan-surface"];
  const args = [...QUIET, "--enable-gpu", "--ignore-gpu-blocklist", "--enable-unsafe-webgpu"];
  if (process.platform === "linux") args.push(...vulkan);
  return chromium.launch({ executablePath: findChromium(), args });
}

if (process.argv[1]?.endsWith("chromium.js")) console.log(findChromium() ?? "");
