import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { PNG } from "pngjs";
import { framesOf, save } from "./support/saving.js";
import { COLORS, call, expect, find, kinelab, pixels, plainImage, ready, test, timeOf } from "./support/test.js";

const TITLE = '</title></script><script>window.sprung = 1</script><!-- "&';
const SCENE = {
  version: 1,
  title: TITLE,
  gravity: [0, -1, 0],
  materials: [{ id: "skin", texture: "skin.png" }],
  bodies: [{ id: "=cmd", radius: 1, look: { material: "skin" } }],
  plots: [{ title: "<Height>", y: ["bodies.=cmd.position.y"] }],
  view: { frame: { min: [-1, -2, -1], max: [1, 1, 1] } },
};
const SKIN = PNG.sync.write(plainImage([255, 0, 255]));

async function expectWorksOffline(page, path, backEnd) {
  const asked = [];
  await page.context().setOffline(true);
  page.on("request", (request) => asked.push(request.url()));
  await page.goto(`${pathToFileURL(path).href}#paused=1`);
  const figure = await ready(page);
  expect(await figure.evaluate((element) => [element.renderer, window.sprung])).toEqual([backEnd, undefined]);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(TITLE);
  expect(find(await pixels(figure), COLORS.magenta).count).toBeGreaterThan(2000);
  await call(figure, "advance", 1);
  expect(await call(figure, "snapshot")).toEqual(JSON.parse(kinelab(["run", "-", "--time=1"], JSON.stringify(SCENE))));
  expect(asked.filter((url) => !url.startsWith("data:") && !url.startsWith(pathToFileURL(path).href))).toEqual([]);
}

test("the command's export works offline from file://, textures and all @both", async ({ page, backEnd }, info) => {
  mkdirSync(info.outputPath(), { recursive: true });
  writeFileSync(info.outputPath("ball.json"), JSON.stringify(SCENE));
  writeFileSync(info.outputPath("skin.png"), SKIN);
  kinelab(["export", info.outputPath("ball.json"), "-o", info.outputPath("ball.html")]);
  await expectWorksOffline(page, info.outputPath("ball.html"), backEnd);
});

test("the page's export does too, and can itself export", async ({ page, open, site, backEnd }, info) => {
  Object.assign(site.files, { "/ball.json": JSON.stringify(SCENE), "/skin.png": SKIN });
  await open("src=ball.json&paused=1");
  for (let generation = 0; generation < 2; generation++) {
    await page.getByRole("button", { name: "Share" }).click();
    const path = await save(page, "Offline page", info);
    await page.goto("about:blank");
    await expectWorksOffline(page, path, backEnd);
  }
});

test("the picture, a clip, a plot and the data can be saved", async ({ page, open, site }, info) => {
  Object.assign(site.files, { "/ball.json": JSON.stringify(SCENE), "/skin.png": SKIN });
  const figure = await open("src=ball.json&paused=1&speed=0.1");
  await call(figure, "advance", 1);
  await page.getByRole("button", { name: "Share" }).click();
  expect(find(PNG.sync.read(readFileSync(await save(page, "PNG", info))), COLORS.magenta).count).toBeGreaterThan(2000);

  const rows = readFileSync(await save(page, "CSV", info), "utf8")
    .trim()
    .split("\n")
    .map((line) => line.split(","));
  expect([rows[0][1], rows[0][2], rows[0].at(-1)]).toEqual([
    "time (s)",
    "energy.kinetic (J)",
    "bodies.=cmd.position.y (m)",
  ]);
  expect(rows).toHaveLength(62);
  for (const row of rows.slice(1)) expect(Number(row.at(-1))).toBeCloseTo(-0.5 * row[1] ** 2, 10);

  const drawing = await page.evaluate(
    (text) => {
      const root = new DOMParser().parseFromString(text, "image/svg+xml").documentElement;
      return [
        root.localName,
        root.querySelector("text").textContent,
        root.querySelector(".curve").getAttribute("d").split("L").length,
      ];
    },
    readFileSync(await save(page, "<Height> (SVG)", info), "utf8"),
  );
  expect(drawing).toEqual(["svg", "<Height> (m)", 61]);

  const [frame] = await framesOf(page, readFileSync(await save(page, "WebM", info)), [1]);
  expect(find(frame, COLORS.magenta).count).toBeGreaterThan(2000);
});

test("a run that was playing plays on after a clip, though Share was closed meanwhile", async ({ page, open }) => {
  const figure = await open("scene=spring");
  await page.getByRole("button", { name: "Share" }).click();
  const saved = page.waitForEvent("download", { timeout: 120_000 });
  await page.getByRole("button", { name: "WebM" }).click();
  await page.keyboard.press("Escape");
  await saved;
  const time = await timeOf(figure);
  await expect.poll(() => timeOf(figure)).toBeGreaterThan(time + 0.1);
});
