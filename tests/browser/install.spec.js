// What the manual has people do with a copy of their own: install it, add a force, read its API and fuzz it.

import { execSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { BLOCKS, quoted } from "./support/manual.js";
import { newProject } from "./support/package.js";
import { test as base, expect, expectRunning, kinelab } from "./support/test.js";

const target = resolve(process.env.CARGO_TARGET_DIR ?? "target");

/**
 * The dependencies are built already, so only Kinelab itself is compiled. Optimising it would take minutes more. With an unusual
 * number of units, its build script too is kept apart from the checkout's.
 */
const UNOPTIMISED = `
profile.dev.package.kinelab = { opt-level = 0, codegen-units = 7 }
profile.release.opt-level = 0`;

const test = base.extend({
  /** A folder outside the checkout, with a copy of the checkout in `repository`. */
  desk: async ({ backEnd: _ }, use) => {
    const folder = mkdtempSync(join(tmpdir(), "kinelab-"));
    const repository = join(folder, "repository");
    const settings = join(folder, ".cargo/config.toml");
    const env = {
      ...process.env,
      CARGO_TARGET_DIR: target,
      CARGO_INSTALL_ROOT: join(folder, "root"),
      PATH: join(folder, "root/bin") + delimiter + process.env.PATH,
    };
    const run = (command, cwd = folder, more = {}) =>
      execSync(command, { cwd, env: { ...env, ...more }, encoding: "utf8", stdio: "pipe" });
    const install = (command, cwd) => run(`${command} --debug --features native-render --config "${settings}"`, cwd);
    mkdirSync(join(folder, ".cargo"));
    writeFileSync(settings, UNOPTIMISED);
    for (const file of run("git ls-files --cached --others --exclude-standard", ".").trim().split("\n"))
      cpSync(file, join(repository, file));
    await use({ folder, repository, run, install });
    rmSync(folder, { recursive: true });
  },
});

// The copies share a target folder, where Cargo tells them apart only by their files' being newer than the last build.
test.describe.configure({ mode: "default", timeout: 1_800_000 });

const expectInstalled = ({ run }) =>
  expect(run("kinelab run newtons-cradle --time 1")).toBe(kinelab(["run", "newtons-cradle", "--time=1"]));

test("the command installs from its crate, and exports with the npm package @outside", async ({ page, desk }) => {
  const { folder, repository, run, install } = desk;
  run(`${quoted("cargo package")} --no-verify`, repository);
  const command = quoted("cargo install --locked --path kinelab");
  const crate = command.split(" ").at(-1);
  run(`tar -xzmf "${join(target, "package", `${crate}.crate`)}"`);
  install(command);
  expectInstalled(desk);

  const exporting = quoted("kinelab export spring");
  expect(() => run(exporting)).toThrow(/npm package/);
  newProject(folder);
  cpSync(process.env.KINELAB_PACKAGE, join(folder, `${crate}.tgz`));
  run(`${quoted("npm install ./")} --offline --no-audit`);
  run(exporting);
  await page.goto(pathToFileURL(join(folder, "spring.html")).href);
  await expectRunning(page);
});

test("the command installs from git @outside", ({ desk }) => {
  const { repository, run, install } = desk;
  run("git init -q && git add -A && git -c user.name=test -c user.email=test@example.edu commit -qm Test", repository);
  install(quoted("cargo install --locked --git").replace(/https:\S+/, pathToFileURL(repository).href));
  expectInstalled(desk);
});

test("the manual's force takes one file and two lines, and swings as it should once installed @outside", ({ desk }) => {
  const { folder, repository, run, install } = desk;
  const read = (file) => readFileSync(join(repository, file), "utf8");
  const source = BLOCKS.find(({ text }) => text.includes("impl<R: Real> ForceLaw")).text;
  writeFileSync(join(repository, quoted("src/dynamics/forces/trap")), source);
  const registry = read("src/dynamics/forces/mod.rs")
    .replace(/^mod drag;/m, `${quoted("mod trap;")}\n$&`)
    .replace(/^ {4}"drag" =>/m, `    ${quoted('"trap" =>')}\n$&`);
  writeFileSync(join(repository, "src/dynamics/forces/mod.rs"), registry);
  run(quoted("cargo xtask generate"), repository);
  for (const file of ["docs/scene.schema.json", "docs/scene-reference.md"]) {
    expect(read(file)).toContain("A pull toward the origin");
    expect(readFileSync(file, "utf8")).not.toContain("A pull toward the origin");
  }

  install(quoted("cargo install --locked --path ."), repository);
  const scene = { version: 1, bodies: [{ position: [1, 0, 0] }], forces: [{ type: "trap", stiffness: 4 }] };
  writeFileSync(join(folder, "trap.json"), JSON.stringify(scene));
  const { bodies, energy } = JSON.parse(run("kinelab run trap.json --time 1 --integrator rk4"));
  expect(bodies[0].position[0]).toBeCloseTo(Math.cos(2), 8);
  expect(energy.total).toBeCloseTo(2, 8);
});

test("a build without any subsystem runs a spring to the same bits, and refuses a cloth @outside", ({ desk }) => {
  const { repository, run, install } = desk;
  install(quoted("KINELAB_WITHOUT=emitters"), repository);
  expect(run("kinelab run spring --time 1")).toBe(kinelab(["run", "spring", "--time=1"]));
  expect(() => run("kinelab run flag --time 1")).toThrow(/groups\.0\.type/);
});

test("the library's documentation builds, and opens at its API @outside", ({ desk }) => {
  const page = desk.run(quoted("cargo doc"), desk.repository, { BROWSER: "cat", RUSTDOCFLAGS: "--deny warnings" });
  for (const name of ["Scene", "World", "Snapshot"]) expect(page).toContain(`struct.${name}.html`);
});

test("each fuzzer runs, and finds inputs that reach further than its seeds @outside", ({ desk }) => {
  desk.run(`${quoted("cargo xtask fuzz")} -seed=1 -runs=200 -max_len=400`, desk.repository);
  const corpus = join(desk.repository, "fuzz/corpus");
  const learned = readdirSync(corpus).filter((name) =>
    readdirSync(join(corpus, name)).some((file) => !/^seed/.test(file)),
  );
  expect(learned.sort()).toEqual(["course", "formula", "link", "log", "mesh", "scene"]);
});
