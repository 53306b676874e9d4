// The npm package, as `cargo xtask test` has packed it.

import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export function newProject(folder) {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
}

export function installPackage(folder) {
  newProject(folder);
  const flags = ["--offline", "--no-audit", "--no-fund"];
  execFileSync("npm", ["install", ...flags, process.env.KINELAB_PACKAGE], {
    cwd: folder,
    shell: process.platform === "win32",
  });
}
