// The command and the library as the manual installs them, outside the checkout.

import { execSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { newProject } from "./support/package.js";
import { expect, expectRunning, kinelab, test } from "./support/test.js";

/** The manual's one command that starts with these words. */
function documented(start) {
  const lines = readFileSync("docs/command.md", "utf8")
    .split("\n")
    .filter((line) => line.startsWith(start));
  expect(lines).toHaveLength(1);
  return lines[0].replace(/ +#.*/, "");
}

test("the command installs from git and from its crate, and exports with the npm package @outside", async ({
  page,
}) => {
  test.setTimeout(1_800_000);
  const folder = mkdtempSync(join(tmpdir(), "kinelab-"));
  const target = resolve(process.env.CARGO_TARGET_DIR ?? "target");
  // The dependencies are built already, so only Kinelab itself is compiled. Optimising it would take minutes more.
  const env = {
    ...process.env,
    CARGO_TARGET_DIR: target,
    CARGO_INSTALL_ROOT: join(folder, "root"),
    PATH: join(folder, "root/bin") + delimiter + process.env.PATH,
  };
  const quickly = " --force --debug --features native-render --config profile.dev.package.kinelab.opt-level=0";
  const run = (command, cwd = folder) => execSync(command, { cwd, env, encoding: "utf8", stdio: "pipe" });
  const expectInstalled = () =>
    expect(run("kinelab run newtons-cradle --time 1")).toBe(kinelab(["run", "newtons-cradle", "--time=1"]));
  try {
    run("cargo package --allow-dirty --no-verify --package kinelab", ".");
    const crate = documented("cargo install --locked --path").split(" ").at(-1);
    run(`tar -xzf "${join(target, "package", `${crate}.crate`)}"`);
    run(documented("cargo install --locked --path") + quickly);
    expectInstalled();

    const repository = join(folder, "repository");
    for (const file of run("git ls-files --cached --others --exclude-standard", ".").trim().split("\n"))
      cpSync(file, join(repository, file));
    run(
      "git init -q && git add -A && git -c user.name=test -c user.email=test@example.edu commit -qm Test",
      repository,
    );
    rmSync(join(folder, "root"), { recursive: true });
    run(documented("cargo install --locked --git").replace(/https:\S+/, pathToFileURL(repository).href) + quickly);
    expectInstalled();

    expect(() => run(documented("kinelab export"))).toThrow(/npm package/);
    newProject(folder);
    cpSync(process.env.KINELAB_PACKAGE, join(folder, `${crate}.tgz`));
    run(`${documented("npm install")} --offline --no-audit`);
    run(documented("kinelab export"));
    await page.goto(pathToFileURL(join(folder, "spring.html")).href);
    await expectRunning(page);
  } finally {
    rmSync(folder, { recursive: true });
  }
});
