// GPU: its speed beside one thread of the CPU. `kinelab bench` does the measuring, so that it can run on any machine.

import { spawnSync } from "node:child_process";
import { COMMAND, verify } from "./support.js";

export function gpu() {
  const { status, stdout, stderr } = spawnSync(COMMAND, ["bench"], { encoding: "utf8" });
  // The command refuses to run if there is no hardware adapter.
  if (status === 2) return [["GPU", stderr.trim().split("error: ").at(-1), "", "not measured"]];
  verify(status === 0, stderr);
  return stdout
    .trim()
    .split("\n")
    .slice(2)
    .map((line) => line.slice(2, -2).split(" | "));
}
