// The places where course notes live.

import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import * as vite from "vite";
import { quoted } from "./support/manual.js";
import { installPackage } from "./support/package.js";
import { call, expect, expectRunning, kinelab, ready, test, timeOf } from "./support/test.js";

/** A recipe from the manual, for a site at this address. */
function recipe(heading, site) {
  const section = readFileSync("docs/embedding.md", "utf8").split(`### ${heading}\n`)[1];
  return section.match(/^(`{3,})\w*\n([\s\S]*?)^\1$/m)[2].replaceAll("https://example.edu/kinelab/", site.url);
}

test("plain HTML, with the script on another origin", async ({ page, site, host }) => {
  await page.goto((await host({ files: { "/index.html": recipe("Numbers in the text", site) } })).url);
  await expectRunning(page);
  await expect(page.locator("kinelab-value").locator("span")).toHaveText(/\d\sJ$/);
});

test("a learning platform's sandboxed frame on another origin, in each ui @both", async ({ page, site, host }) => {
  for (const [ui, lists, transports] of [
    ["figure", 0, 1],
    ["canvas", 0, 0],
    ["full", 1, 1],
  ]) {
    const frame = recipe("A learning platform", site)
      .replace("<iframe", '<iframe sandbox="allow-scripts"')
      .replace("ui=figure", `ui=${ui}`);
    await page.goto((await host({ files: { "/index.html": `<!doctype html>${frame}` } })).url);
    const scope = page.frameLocator("iframe");
    await expectRunning(scope);
    await expect(scope.getByRole("navigation")).toHaveCount(lists);
    await expect(scope.getByRole("group", { name: "Playback" })).toHaveCount(transports);
  }
});

test("a frame takes the element's commands by postMessage, and passes the wheel to its page", async ({
  page,
  site,
  host,
}) => {
  const html = `<!doctype html>${recipe("Driving a frame", site).replace("<iframe", '<iframe sandbox="allow-scripts"')}<div style="height: 2000px"></div>`;
  const logged = page.waitForEvent("console", (message) => message.type() === "log");
  await page.goto((await host({ files: { "/index.html": html } })).url);
  const expected = JSON.parse(kinelab(["run", "spring", "--time=5", "--set=bodies.bob.mass=2"]));
  expect(Number((await logged).text())).toBe(expected.energy.total);
  const replies = await page.evaluate(async () => {
    const heard = [];
    addEventListener("message", ({ data }) => heard.push(data));
    for (const [id, message] of [
      { kinelab: "reset" },
      { kinelab: "renderer" },
      { kinelab: "remove" },
      { kinelab: "set", args: ["mass", 1] },
    ].entries()) {
      frames[0].postMessage({ ...message, id }, "*");
    }
    while (heard.filter(({ kinelab }) => kinelab === "reply").length < 4)
      await new Promise((resolve) => setTimeout(resolve, 20));
    return heard;
  });
  expect(replies).toEqual(
    expect.arrayContaining([
      { kinelab: "event", type: "kinelab-time", detail: { time: 0 } },
      { kinelab: "reply", id: 1, result: "webgl2" },
      { kinelab: "reply", id: 2, error: expect.stringContaining("is not a command") },
      { kinelab: "reply", id: 3, error: expect.stringContaining('"mass" is not known') },
    ]),
  );
  await page.mouse.move(100, 100);
  await page.mouse.wheel(0, 60);
  await expect.poll(() => page.evaluate(() => scrollY)).toBe(60);
});

test("a page that cannot load its script says why", async ({ page, host, expectedErrors }) => {
  expectedErrors.push(/CORS|ERR_FAILED/);
  const closed = await host();
  await page.goto(
    (await host({ files: { "/index.html": `<iframe sandbox="allow-scripts" src="${closed.url}"></iframe>` } })).url,
  );
  await expect(page.frameLocator("iframe").locator("body")).toContainText(
    "must send the header Access-Control-Allow-Origin",
  );
  await page.goto(pathToFileURL(resolve("dist/index.html")).href);
  await expect(page.locator("body")).toContainText("Serve this folder");
});

test("a strict content security policy @both", async ({ page, host, expectedErrors }) => {
  const files = {
    "/strict.html":
      '<!doctype html><script type="module" src="kinelab.js"></script><kinelab-figure scene="spring" ui="full"></kinelab-figure>',
  };
  const policy = recipe("A strict content security policy", { url: "" })
    .replace("Content-Security-Policy: ", "")
    .trim();
  await page.goto(`${(await host({ files, headers: { "Content-Security-Policy": policy } })).url}strict.html`);
  await expectRunning(page);
  await page.getByRole("button", { name: "Share" }).click();
  await expect(page.getByRole("img", { name: "QR code" })).toBeVisible();

  expectedErrors.push(/WebAssembly/);
  await page.goto(
    `${(await host({ files, headers: { "Content-Security-Policy": policy.replace("'wasm-unsafe-eval'", "") } })).url}strict.html`,
  );
  await expect(page.getByRole("alert")).toContainText("Add 'wasm-unsafe-eval'");
});

test("a sub-folder, on a server that sends the wrong type for wasm", async ({ page, host }) => {
  const server = await host({ folders: { "/~physics/week 3/": "dist" }, types: { ".wasm": "text/plain" } });
  const asked = [];
  page.on("request", (request) => asked.push(request.url()));
  await page.goto(`${server.url}~physics/week 3/#scene=spring`);
  const figure = await expectRunning(page);
  expect(await call(figure, "link")).toBe(`${server.url}~physics/week%203/#scene=spring`);
  expect(asked.filter((url) => !url.startsWith(`${server.url}~physics/week%203/`))).toEqual([]);
});

test("reveal.js keeps its keys, and a figure runs only on its own slide", async ({ page, site, host }) => {
  const html = `<!doctype html><link rel="stylesheet" href="reveal/reveal.css"><div class="reveal"><div class="slides">
    <section>Before</section>${recipe("reveal.js", site)}<section>After</section></div></div>
    <script src="reveal/reveal.js"></script><script>Reveal.initialize({ transition: "none" })</script>`;
  await page.goto(
    (await host({ folders: { "/reveal/": "node_modules/reveal.js/dist" }, files: { "/index.html": html } })).url,
  );
  const figure = await ready(page);
  const slide = () => page.evaluate(() => window.Reveal.getIndices().h);
  await page.waitForTimeout(600);
  expect(await timeOf(figure)).toBe(0);
  await page.keyboard.press("Space");
  await expectRunning(page);
  await figure.getByRole("slider", { name: "Stiffness" }).click();
  const stiffness = await figure.getByRole("textbox", { name: "Stiffness" }).inputValue();
  for (const [key, expected] of [
    ["ArrowRight", 2],
    ["ArrowLeft", 1],
    ["PageDown", 2],
    ["PageUp", 1],
  ]) {
    await page.keyboard.press(key);
    expect(await slide(), key).toBe(expected);
  }
  await expect(figure.getByRole("textbox", { name: "Stiffness" })).toHaveValue(stiffness);
  await figure.locator("canvas").click({ position: { x: 30, y: 150 } });
  await page.keyboard.press("Space");
  expect([await slide(), await figure.evaluate((element) => element.paused)]).toEqual([1, false]);
  await page.keyboard.press("ArrowRight");
  await page.waitForTimeout(600);
  const left = await timeOf(figure);
  await page.waitForTimeout(600);
  expect([await slide(), await timeOf(figure)]).toEqual([2, left]);
});

test("a Quarto build, with and without embed-resources @outside", async ({ page, site, host }, info) => {
  const [program, ...words] = JSON.parse(process.env.QUARTO);
  mkdirSync(info.outputPath(), { recursive: true });
  const text = 'The energy is now <kinelab-value path="energy.total"></kinelab-value>.';
  writeFileSync(info.outputPath("notes.qmd"), `---\ntitle: Springs\n---\n\n${text}\n\n${recipe("Quarto", site)}`);
  for (const embed of [false, true]) {
    execFileSync(program, [...words, "render", "notes.qmd", "--quiet", "-M", `embed-resources:${embed}`], {
      cwd: info.outputPath(),
    });
    await page.goto(`${(await host({ folders: { "/": info.outputPath() } })).url}notes.html`);
    await expectRunning(page);
    await expect(page.locator("kinelab-value").locator("span")).toHaveText(/\d\sJ$/);
  }
});

test("Markdown passes both recipes through, and its link opens the scene @outside", async ({ page, site, host }) => {
  const [program, ...words] = JSON.parse(process.env.QUARTO);
  const publish = async (heading) => {
    const input = `# Springs\n\nBefore.\n\n${recipe(heading, site)}\nAfter, with *emphasis*.\n`;
    const html = execFileSync(program, [...words, "pandoc", "--from=commonmark"], { input, encoding: "utf8" });
    await page.goto((await host({ files: { "/index.html": `<!doctype html>${html}` } })).url);
    await expect(page.locator("em")).toHaveText("emphasis");
  };
  await publish("Plain HTML");
  await expectRunning(page);
  await publish("Numbers in the text");
  await expectRunning(page);
  await expect(page.locator("kinelab-value").locator("span")).toHaveText(/\d\sJ$/);
  await publish("A learning platform");
  await expectRunning(page.frameLocator("iframe"));
  await publish("Markdown sites");
  await page.getByRole("link", { name: "Mass on a spring" }).click();
  await page.waitForURL(`${site.url}#scene=spring&ui=figure`);
  await expectRunning(page);
});

test("Hugo passes the element through with the manual's setting, and not without @outside", async ({
  page,
  site,
  host,
}, info) => {
  for (const folder of ["content", "layouts"]) mkdirSync(info.outputPath(folder), { recursive: true });
  writeFileSync(info.outputPath("layouts/index.html"), "<!doctype html>{{ .Content }}");
  writeFileSync(info.outputPath("content/_index.md"), `---\ntitle: Springs\n---\n\n${recipe("Plain HTML", site)}`);
  const publish = async (setting) => {
    writeFileSync(info.outputPath("hugo.toml"), setting);
    execFileSync("hugo", ["--quiet"], { cwd: info.outputPath() });
    await page.goto((await host({ folders: { "/": info.outputPath("public") } })).url);
  };
  await publish('title = "Notes"');
  await expect(page.locator("kinelab-figure")).toHaveCount(0);
  await publish(quoted("markup.goldmark"));
  await expectRunning(page);
});

/** Runs the cell in CELL, and prints the HTML that a notebook would be sent for its result. */
const RUN_CELL = `
import os
shell = get_ipython()
shell.display_formatter.active_types = ["text/html"]
print(shell.display_formatter.format(shell.run_cell(os.environ["CELL"]).result)[0]["text/html"])`;

test("a Jupyter cell shows a frame, from the manual and from Share @outside", async ({
  page,
  open,
  site,
  host,
}, info) => {
  const program = ["ipython", "ipython3"].find((name) => spawnSync(name, ["--version"]).status === 0);
  expect(program, "IPython must be on the PATH").toBeTruthy();
  await open("scene=spring&paused=1");
  await page.getByRole("button", { name: "Share" }).click();
  await page.getByLabel("Kind of notes").selectOption("Jupyter");
  for (const cell of [recipe("Jupyter", site), await page.getByRole("textbox", { name: "Snippet" }).inputValue()]) {
    const env = { ...process.env, CELL: cell, IPYTHONDIR: info.outputPath() };
    const html = execFileSync(program, ["-c", RUN_CELL], { env, encoding: "utf8" });
    await page.goto((await host({ files: { "/index.html": `<!doctype html>${html}` } })).url);
    await expectRunning(page.frameLocator("iframe"));
    await expect(page.frameLocator("iframe").getByRole("navigation")).toHaveCount(0);
  }
});

test("the npm package works from a script tag and in Vite, and its types check a program", async ({
  page,
  host,
}, info) => {
  installPackage(info.outputPath());
  const html =
    '<script type="module" src="node_modules/kinelab/kinelab.js"></script><kinelab-figure scene="spring"></kinelab-figure>';
  await page.goto((await host({ folders: { "/": info.outputPath() }, files: { "/index.html": html } })).url);
  await expectRunning(page);

  const mistake = "\n// @ts-expect-error\nfigure.load({ version: 1, bodies: [{ mas: 1 }] });\n";
  writeFileSync(info.outputPath("main.ts"), recipe("npm", { url: "" }) + mistake);
  const compilerOptions = { strict: true, noEmit: true, target: "es2022", module: "preserve", types: [] };
  writeFileSync(info.outputPath("tsconfig.json"), JSON.stringify({ compilerOptions, files: ["main.ts"] }));
  execFileSync("npm", ["exec", "--no", "--", "tsc", "--project", info.outputPath()], { stdio: "inherit" });

  writeFileSync(info.outputPath("main.ts"), recipe("npm", { url: "" }));
  const entry = '<script type="module" src="main.ts"></script><kinelab-figure scene="spring"></kinelab-figure>';
  writeFileSync(info.outputPath("index.html"), `<!doctype html>${entry}`);
  const project = { root: info.outputPath(), configFile: false, logLevel: "error" };
  await vite.build(project);
  const built = await host({ folders: { "/": info.outputPath("dist") } });
  const developing = await (await vite.createServer({ ...project, server: { host: "127.0.0.1", port: 0 } })).listen();
  try {
    for (const address of [built.url, developing.resolvedUrls.local[0]]) {
      const logged = page.waitForEvent("console", (message) => message.type() === "log");
      await page.goto(address);
      expect((await logged).text()).toBe("0");
      await expectRunning(page);
    }
  } finally {
    await developing.close();
  }
});

test("the chapter has eight live figures, with controls in its prose", async ({ page, site }) => {
  await page.goto(`${site.url}notes/why-simulations-explode.html`);
  await ready(page);
  await expect(page.locator("kinelab-figure")).toHaveCount(8);
  for (const figure of await page.locator("figure").all()) await expectRunning(figure);
  await expect(page.locator(".mistake:not(:empty)")).toHaveCount(0);

  // What the text says will happen, does.
  const outcome = async (id, value) => {
    await page.locator(`kinelab-slider[for=${id}]`).getByRole("textbox").fill(value);
    await page.keyboard.press("Enter");
    return call(page.locator(`#${id}`), "advance", 100).then(
      () => "runs",
      () => "halts",
    );
  };
  expect([await outcome("cliff", "0.199"), await outcome("cliff", "0.201")]).toEqual(["runs", "halts"]);
  expect([await outcome("bridge", "0.008"), await outcome("bridge", "0.016")]).toEqual(["runs", "halts"]);
  await page.getByLabel("Same number of force evaluations").check();
  await call(page.locator("#orbit"), "advance", 100);
  const energyError = async (run) =>
    Number(
      (await page.locator(".scores tr", { hasText: run }).locator("td").last().innerText())
        .replace("−", "-")
        .replace(/failed.*/, "Infinity"),
    );
  await expect.poll(async () => Math.abs(await energyError("RK4"))).toBeGreaterThan(0.25);
  await call(page.locator("#hidden"), "advance", 100);
  const { total, dissipated } = (await call(page.locator("#hidden"), "snapshot")).energy;
  expect([Math.abs(total - 0.5) < 0.06, dissipated > 4]).toEqual([true, true]);
});
