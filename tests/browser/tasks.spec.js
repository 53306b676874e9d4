// The manual's `cargo xtask` commands that take seconds once everything is built.

import { execSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { expect, expectRunning, test } from "./support/test.js";

test.describe.configure({ mode: "default", timeout: 1_200_000 });

const xtask = (task) => execSync(`cargo xtask ${task}`, { encoding: "utf8", stdio: "pipe" });

test("serve says where the page is, and it runs there @outside-alone", async ({ page, request }) => {
  const server = spawn("cargo", ["xtask", "serve"], { stdio: ["ignore", "pipe", "inherit"] });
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

test("pack, generate and bench do what their usage says @outside-alone", () => {
  expect(existsSync(xtask("pack").trim())).toBe(true);
  const generated = () =>
    ["scene.schema.json", "scene-reference.md"].map((file) => readFileSync(`docs/${file}`, "utf8"));
  const before = generated();
  xtask("generate");
  expect(generated()).toEqual(before);
  expect(xtask("bench first-load")).toMatch(/First load, webgpu \| \d+ KB/);
});
