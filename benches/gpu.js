// The GPU beside one thread of the CPU. The command measures that itself, so that it can be carried to a machine that has one.

import { spawnSync } from "node:child_process";
import { COMMAND, verify } from "./support.js";

export function gpu() {
  const { status, stdout, stderr } = spawnSync(COMMAND, ["bench"], { encoding: "utf8" });
  // It refuses where there is no real adapter.
  if (status === 2) return [["GPU", stderr.trim().split("error: ").at(-1), "", "not measured"]];
  verify(status === 0, stderr);
  return stdout
    .trim()
    .split("\n")
    .slice(2)
    .map((line) => line.slice(2, -2).split(" | "));
}
