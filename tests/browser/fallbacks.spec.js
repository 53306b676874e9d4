// What a reader sees where a figure cannot start as it should.

import { mkdirSync, readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { MANUAL, withSnippets } from "../../xtask/snippets.js";
import { call, expect, kinelab, ready, test } from "./support/test.js";

test("the manual has the snippets that Share offers", async () => {
  const manual = readFileSync(MANUAL, "utf8");
  expect(manual, "Run cargo xtask generate.").toBe(await withSnippets(manual));
  expect(await withSnippets(manual.replace("<script>import(", "<script>require("))).toBe(manual);
});

test("Share's element is a link where its script cannot load, and its frame may copy", async ({
  page,
  context,
  open,
  site,
  host,
  expectedErrors,
}) => {
  expectedErrors.push(/Content Security Policy/);
  await open("scene=spring&paused=1");
  await page.getByRole("button", { name: "Share" }).click();
  const snippet = () => page.getByRole("textbox", { name: "Snippet" }).inputValue();
  await page.getByLabel("What surrounds the picture").selectOption("full");
  const files = { "/frame.html": await snippet() };
  await page.getByLabel("Kind of notes").selectOption({ index: 1 });
  files["/element.html"] = await snippet();

  const strict = await host({ files, headers: { "Content-Security-Policy": "script-src 'self'" } });
  await page.goto(`${strict.url}element.html`);
  await page.getByRole("link", { name: "Open the simulation: Mass on a spring" }).click();
  await page.waitForURL(`${site.url}#scene=spring&ui=full`);

  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.goto(`${strict.url}frame.html`);
  const frame = page.frameLocator("iframe");
  await call(await ready(frame), "pause");
  await frame.getByRole("button", { name: "Share" }).click();
  await frame.getByRole("button", { name: "Copy link" }).click();
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe(`${site.url}#scene=spring`);
});

test.describe("with scripts off", () => {
  test.use({ javaScriptEnabled: false });

  test("an exported file, the full page and the chapter say what to do", async ({ page, site }, info) => {
    mkdirSync(info.outputPath(), { recursive: true });
    kinelab(["export", "spring", "--base", site.url, "-o", info.outputPath("spring.html")]);
    await page.goto(pathToFileURL(info.outputPath("spring.html")).href);
    await expect(page.getByRole("heading")).toHaveText("Mass on a spring");
    await expect(page.getByText("download this file and open it in a recent web browser")).toBeVisible();
    const link = await page.getByRole("link", { name: "open it on the web" }).getAttribute("href");
    expect(link.startsWith(`${site.url}#`)).toBe(true);
    expect(kinelab(["run", link, "--time=1"])).toBe(kinelab(["run", "spring", "--time=1"]));

    await page.goto(site.url);
    expect(await page.locator("body").innerText()).toContain("Turn it on and reload");
    await page.goto(`${site.url}notes/why-simulations-explode.html`);
    await expect(page.locator("kinelab-figure").filter({ hasText: "needs JavaScript" })).toHaveCount(8);
  });
});

test("a scene that Markdown moved out of its element is found, and one that it mangled is reported", async ({
  page,
  notes,
}) => {
  // These are what Pandoc and Python-Markdown make of a script between blank lines, and of one that is indented too.
  const scene = '{ "version": 1, "bodies": [{}, {}] }';
  await notes(`<p><kinelab-figure></p>\n<script type="application/json">${scene}</script>\n<p></kinelab-figure></p>
    <p><kinelab-figure></p>\n<pre><code>&lt;script type="application/json"&gt;${scene}&lt;/script&gt;</code></pre><p></kinelab-figure></p>`);
  const moved = await ready(page);
  const mangled = page.locator("kinelab-figure").last();
  expect((await call(moved, "snapshot")).points).toBe(2);
  await expect(moved.getByRole("status")).toHaveCount(0);
  await expect(mangled.getByRole("status")).toContainText(/has no scene.*In Markdown/);
  await call(mangled, "load", scene);
  await expect(mangled.getByRole("status")).toHaveCount(0);
});

test("a browser without constructable style sheets, as Safari before 16.4, is told that it is too old", async ({
  page,
  site,
  notes,
}) => {
  await page.addInitScript(() => {
    delete Document.prototype.adoptedStyleSheets;
    delete ShadowRoot.prototype.adoptedStyleSheets;
    delete window.DecompressionStream;
    window.CSSStyleSheet = function CSSStyleSheet() {
      throw new TypeError("Illegal constructor");
    };
    WebAssembly.validate = () => false;
  });
  await page.goto(site.url);
  await expect(page.getByRole("alert")).toContainText("This browser is too old");
  await notes('<kinelab-value path="time">0 s</kinelab-value><kinelab-figure scene="spring"></kinelab-figure>');
  await expect(page.getByRole("alert")).toContainText("This browser is too old");
  await expect(page.getByText("0 s")).toBeVisible();
});

test("Safari can read the script and its styles", () => {
  const script = readFileSync("dist/kinelab.js", "utf8");
  // Before 16.4 a static block is a syntax error, and the script could then say nothing.
  expect(script).not.toMatch(/\bstatic ?\{/);
  const count = (pattern) => script.match(pattern)?.length ?? 0;
  expect(count(/-webkit-user-select:none/g)).toBeGreaterThan(0);
  expect(count(/-webkit-user-select:none/g)).toBe(count(/[;{]user-select:none/g));
});
