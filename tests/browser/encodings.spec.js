import { readFileSync, writeFileSync } from "node:fs";
import { call, expect, kinelab, ready, test } from "./support/test.js";

const TITLE = "Größe 5 €";
const SCENE = JSON.stringify({ ...JSON.parse(readFileSync("tests/fixtures/chute.json", "utf8")), title: TITLE });
const MESH = `# ${TITLE}\n${readFileSync("tests/fixtures/chute.obj", "utf8")}`;
const COURSE = readFileSync("tests/fixtures/ramp.scene", "utf8").replace("<scene>", `<scene><!-- ${TITLE} -->`);

const ENCODINGS = {
  "UTF-8 with a mark": (text) => Buffer.from(`\ufeff${text}`),
  "Windows-1252": (text) => Buffer.from(`${text.replaceAll("€", "\x80").replaceAll("\n", "\r\n")}\x1a`, "latin1"),
  "UTF-16LE": (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
  "UTF-16BE": (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
};

test("scenes, meshes and course files open in each encoding, as they do in the command", async ({
  page,
  open,
  site,
}, info) => {
  const figure = await open("scene=spring&paused=1");
  const heading = page.getByRole("heading", { level: 1 });
  const pick = async (...paths) => {
    const chooser = page.waitForEvent("filechooser");
    await page.getByRole("button", { name: "Open files" }).click();
    await (await chooser).setFiles(paths);
  };
  const runsAsTheCommand = async (path) => {
    await call(figure, "pause").then(() => call(figure, "reset"));
    await call(figure, "advance", 0.5);
    expect(await call(figure, "snapshot")).toEqual(JSON.parse(kinelab(["run", path, "--time=0.5"])));
  };
  const [scene, mesh, course] = ["chute.json", "chute.obj", "ramp.scene"].map((name) => info.outputPath(name));
  for (const encode of Object.values(ENCODINGS)) {
    writeFileSync(scene, encode(SCENE));
    writeFileSync(mesh, encode(MESH));
    writeFileSync(course, encode(COURSE));
    await pick(scene, mesh);
    await expect(heading).toHaveText(TITLE);
    await runsAsTheCommand(scene);
    await pick(course);
    await expect(heading).toHaveText("ramp");
    await runsAsTheCommand(course);
  }

  site.files["/hosted/chute.json"] = ENCODINGS["Windows-1252"](SCENE);
  site.files["/hosted/chute.obj"] = ENCODINGS["UTF-16BE"](MESH);
  await page.goto(`${site.url}#src=hosted/chute.json&paused=1`);
  await ready(page);
  await expect(heading).toHaveText(TITLE);
  await runsAsTheCommand(scene);
});

test("a UTF-16 file past the limit is refused, and not read in part", async ({ page, open }) => {
  await open("scene=spring&paused=1");
  const buffer = ENCODINGS["UTF-16LE"](`{ "version": 1 }${" ".repeat(8 << 20)}`);
  const chooser = page.waitForEvent("filechooser");
  await page.getByRole("button", { name: "Open files" }).click();
  await (await chooser).setFiles({ name: "wide.json", mimeType: "application/json", buffer });
  await expect(page.getByRole("alert")).toContainText("wide.json: the file is larger than the limit of 16 MiB");
});
