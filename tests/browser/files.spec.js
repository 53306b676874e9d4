import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import jpeg from "jpeg-js";
import { PNG } from "pngjs";
import { COLORS, call, expect, find, kinelab, pixels, plainImage, test } from "./support/test.js";

const COURSE = readFileSync("tests/fixtures/ramp.scene");
const MAGENTA = plainImage([255, 0, 255]);
const file = (name, buffer) => ({ name, mimeType: "application/octet-stream", buffer: Buffer.from(buffer) });

async function pick(page, ...files) {
  const chooser = page.waitForEvent("filechooser");
  await page.getByRole("button", { name: "Open files" }).click();
  await (await chooser).setFiles(files);
}

/** Drops files or folders as the desktop does. */
async function drop(page, ...files) {
  const devtools = await page.context().newCDPSession(page);
  for (const type of ["dragEnter", "dragOver", "drop"]) {
    await devtools.send("Input.dispatchDragEvent", {
      type,
      x: 500,
      y: 300,
      data: { items: [], files, dragOperationsMask: 1 },
    });
  }
}

const magenta = async (figure) => find(await pixels(figure), COLORS.magenta).count;

test("a dropped folder opens with its textures, and runs as the command runs it @both", async ({
  page,
  open,
}, info) => {
  const folder = info.outputPath("course");
  for (const [path, contents] of [
    ["scenes/ramp.scene", COURSE],
    ["images/stripes.png", PNG.sync.write(MAGENTA)],
    ["README.md", "Notes"],
  ]) {
    mkdirSync(`${folder}/${path}/..`.replace(/\/[^/]*\/\.\.$/, ""), { recursive: true });
    writeFileSync(`${folder}/${path}`, contents);
  }
  const figure = await open("scene=spring&paused=1");
  await drop(page, folder);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("ramp");
  await expect(page.getByRole("status")).toContainText("<fog>");
  await expect(page.getByRole("status")).not.toContainText("stripes.png");
  await call(figure, "pause").then(() => call(figure, "reset"));
  expect(await magenta(figure)).toBeGreaterThan(2000);
  await call(figure, "advance", 2);
  expect(await call(figure, "snapshot")).toEqual(
    JSON.parse(kinelab(["run", `${folder}/scenes/ramp.scene`, "--time=2"])),
  );
});

test("a missing or broken texture is a warning, and the image can follow later", async ({ page, open }) => {
  const figure = await open("scene=spring&paused=1");
  const scene = {
    version: 1,
    materials: [{ id: "m", texture: "skins/ball.JPG" }],
    bodies: [{ radius: 1, look: { material: "m" } }],
  };
  await pick(page, file("ball.json", JSON.stringify(scene)));
  await expect(page.getByRole("status")).toContainText(
    'ball.json, line 1: materials.0.texture: the texture "skins/ball.JPG" was not found',
  );
  await pick(page, file("ball.jpg", "not an image"));
  await expect(page.getByRole("status")).toContainText("is not an image");
  expect(await magenta(figure)).toBe(0);
  await pick(page, file("ball.jpg", jpeg.encode(MAGENTA, 90).data));
  await expect(page.getByRole("status")).toHaveCount(0);
  expect(await magenta(figure)).toBeGreaterThan(2000);
});

test("a bad file gets the command's own message, and the scene stays", async ({ page, open }, info) => {
  const figure = await open("scene=spring&paused=1&speed=4&plots=error");
  await call(figure, "advance", 1);
  const before = await call(figure, "snapshot");
  const texts = [
    '{ "version": 1,\n"springs": [{ "stifness": 3 }] }',
    "<scene>\n<sphere>\n</scene>",
    "",
    PNG.sync.write(MAGENTA),
  ];
  for (const text of texts) {
    const path = info.outputPath("week3.json");
    writeFileSync(path, text);
    let message;
    try {
      kinelab(["check", path]);
    } catch ({ stderr }) {
      message = stderr.replace(`error: ${path}`, "week3.json").trim();
    }
    await drop(page, path);
    await expect(page.getByRole("alert").locator("p")).toHaveText(message);
    expect(await call(figure, "snapshot")).toEqual(before);
    expect(await figure.evaluate((element) => element.paused)).toBe(true);
    expect(await call(figure, "link")).toContain("#scene=spring&speed=4&plots=error");
  }
  await pick(page, file("wide.json", Buffer.from('\ufeff{ "version": 1, "title": "Größe" }', "utf16le")));
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Größe");
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("a slip in the manual's scenes gets the message that the manual shows", async ({ page, open }) => {
  await open("scene=spring&paused=1");
  for (const [name, right, wrong] of [
    ["scenes", "stiffness", "stifness"],
    ["formulas", "cos(angle", "cos(angel"],
  ]) {
    const text = readFileSync(`docs/${name}.md`, "utf8");
    await pick(page, file("week3.json", text.match(/```json\n([^`]*)/)[1].replace(right, wrong)));
    const lines = text.match(/^ {4}week3\.json.*(\n {4}.*)*/m)[0].split("\n");
    for (const line of lines) await expect(page.getByRole("alert")).toContainText(line.trim());
  }
});
