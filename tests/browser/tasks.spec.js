// The manual's `cargo xtask` commands that take seconds once everything is built. They write in the checkout.

import { execSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { QUOTES, quoted } from "./support/manual.js";
import { call, difference, expect, expectRunning, test } from "./support/test.js";

test.describe.configure({ mode: "default", timeout: 1_200_000 });

const run = (command, more = {}) =>
  execSync(command, { encoding: "utf8", stdio: "pipe", env: { ...process.env, ...more } });

/** What a file holds before and after some work, which is then undone. */
function tried(files, work) {
  const read = () => files.map((file) => readFileSync(file));
  const before = read();
  try {
    work();
    return [before, read()];
  } finally {
    for (const [index, file] of files.entries()) writeFileSync(file, before[index]);
  }
}

test("each Cargo command of the manual is run here, or runs these tests @outside-alone", () => {
  const tests = ["tasks", "install"].map((name) => readFileSync(`tests/browser/${name}.spec.js`, "utf8")).join();
  const isRun = (command) =>
    [...tests.matchAll(/quoted\("(cargo .+?)"\)/g)].some(([, quoted]) => command.startsWith(quoted));
  const others = QUOTES.filter((code) => code.startsWith("cargo ") && !isRun(code));
  expect(others.sort()).toEqual(["cargo xtask", "cargo xtask test", "cargo xtask test-outside"]);
  const tasks = QUOTES.flatMap((code) => code.match(/^cargo xtask \S+/) ?? []);
  for (const task of tasks) expect(() => run("cargo xtask")).toThrow(`${task} `);
});

test("build makes links point to KINELAB_URL @outside-alone", async ({ open }) => {
  run(quoted("cargo xtask build"), { KINELAB_URL: "https://example.edu/kinelab/" });
  expect(await call(await open("scene=spring"), "link")).toBe("https://example.edu/kinelab/#scene=spring");
});

test("serve says where the page is, and it runs there @outside-alone", async ({ page, request }) => {
  const [program, ...words] = quoted("cargo xtask serve").split(" ");
  const server = spawn(program, words, { stdio: ["ignore", "pipe", "inherit"] });
  try {
    let said = "";
    server.stdout.on("data", (text) => {
      said += text;
    });
    await expect.poll(() => said, { timeout: 1_000_000 }).toContain("Ctrl-C");
    const [address] = said.match(/http:\S+/);
    await page.goto(`${address}#scene=bouncing-ball`);
    await expectRunning(page);
    expect((await request.get(`${address}kinelab-webgl.wasm`)).headers()["content-type"]).toBe("application/wasm");
    expect((await request.get(`${address}Cargo.toml`)).status()).toBe(404);
  } finally {
    if (server.kill()) await once(server, "exit");
  }
});

test("pack writes the package, and bench prints a table @outside-alone", () => {
  expect(existsSync(run(quoted("cargo xtask pack")).trim())).toBe(true);
  expect(run(`${quoted("cargo xtask bench")} first-load`)).toMatch(/First load, webgpu \| \d+ KB/);
});

test("validation puts back a section that is missing, as it was @outside-alone", () => {
  const page = "docs/validation.md";
  const [before, after] = tried([page], () => {
    const text = readFileSync(page, "utf8");
    expect(text).toContain("## Friction");
    writeFileSync(page, text.replace(/## Friction[^#]*/, ""));
    run(`${quoted("cargo xtask validation")} friction`);
  });
  expect(String(after)).toBe(String(before));
});

test("pictures draws a scene's thumbnails as they were @outside-alone", async ({ page }) => {
  const files = ["light", "dark"].map((theme) => `scenes/thumbnails/newtons-cradle-${theme}.webp`);
  const [before, after] = tried(files, () => {
    for (const file of files) rmSync(file);
    run(quoted("cargo xtask pictures").replace("NAME", "newtons-cradle"));
  });
  const decoded = (bytes) =>
    page.evaluate(
      async (bytes) => {
        const image = await createImageBitmap(new Blob([Uint8Array.from(bytes)]));
        const { width, height } = image;
        const context = new OffscreenCanvas(width, height).getContext("2d");
        context.drawImage(image, 0, 0);
        return { width, height, data: context.getImageData(0, 0, width, height).data };
      },
      [...bytes],
    );
  for (const theme of [0, 1])
    expect(difference(await decoded(before[theme]), await decoded(after[theme]))).toBeLessThan(0.01);
});
