// Drafts hold all of an author's work, in any tab and after any reload.

import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { unzipSync } from "fflate";
import { PNG } from "pngjs";
import { author, begin, design, editAtRandom, sceneOf } from "./support/author.js";
import { save as saveFile } from "./support/saving.js";
import { COLORS, call, expect, find, kinelab, pixels, plainImage, ready, test } from "./support/test.js";

test.use({ viewport: { width: 1200, height: 760 } });

const png = (color) => PNG.sync.write(plainImage(color));
const names = (page) => page.locator(".outline button:not(:text-is('Scene'))");
const drafts = (page) => page.locator(".draft button[value]");

async function reload(page) {
  await page.reload();
  return ready(page);
}

/** A mesh of a wavy square, with the given number of cells along each side. */
function terrain(cells) {
  const lines = [];
  for (let row = 0; row <= cells; row++)
    for (let column = 0; column <= cells; column++)
      lines.push(
        `v ${[column / cells, Math.sin(row + column) / 100 - 1, row / cells].map((at) => at.toFixed(9)).join(" ")}`,
      );
  for (let row = 0; row < cells; row++)
    for (let corner = row * (cells + 1) + 1; corner < (row + 1) * (cells + 1); corner++)
      lines.push(`f ${corner} ${corner + 1} ${corner + cells + 2} ${corner + cells + 1}`);
  return lines.join("\n");
}

test("the list opens a draft as it is now, and two tabs never write over each other", async ({
  page,
  open,
  context,
  site,
}) => {
  await begin(page, open);
  const other = await context.newPage();
  await other.goto(`${site.url}#scene=spring&paused=1`);
  await ready(other);
  const first = author(page);
  const second = author(other);
  for (let count = 0; count < 5; count++) await first.add("Bodies", "Body");
  await drafts(page).click();
  await expect(names(page)).toHaveCount(5);
  await page.locator("button[value=pendulum]").click();
  await expect(page.locator(".studio")).toBeHidden();
  for (const tab of [page, other]) {
    await drafts(tab).click();
    await expect(names(tab)).toHaveCount(5);
  }

  await first.add("Obstacles", "Plane");
  await first.kept();
  await second.add("Obstacles", "Box");
  await expect(other.locator(".keeping")).toContainText("Another tab changed this draft, so yours is kept as a copy");
  await first.add("Obstacles", "Cone");
  await first.kept();
  for (const [tab, types] of [
    [page, ["plane", "cone"]],
    [other, ["box"]],
  ]) {
    const { bodies, obstacles } = await sceneOf(await reload(tab));
    expect([bodies.length, obstacles.map(({ type }) => type)]).toEqual([5, types]);
    await expect(drafts(tab)).toHaveCount(2);
  }

  other.on("dialog", (dialog) => dialog.accept());
  await other.locator(".draft:has([aria-current=false]) .icon").click();
  await expect(page.locator(".keeping")).toContainText("This draft was deleted");
  await first.add("Bodies", "Body");
  await first.kept();
  await expect(drafts(other)).toHaveCount(2);
});

test("two images of one name and a large mesh survive a reload, and Save @both", async ({ page, open }) => {
  const text = JSON.stringify({
    version: 1,
    title: "Two balls",
    bodies: ["left", "right"].map((id, index) => ({
      id,
      radius: 0.8,
      position: [2 * index - 1, 1, 0],
      look: { color: "white" },
    })),
  });
  await design(page, open, text);
  const { press, give, add, enter, kept, save } = author(page);
  for (const [id, color] of [
    ["left", [255, 0, 255]],
    ["right", [0, 255, 0]],
  ]) {
    await press(id);
    await give("Use an image of your own", { "skin.png": png(color) });
    await expect(page.getByRole("combobox", { name: "Material" })).not.toHaveValue("");
  }
  const obj = terrain(180);
  expect(obj.length).toBeGreaterThan(2e6);
  await add("Decorations", "Mesh");
  await give("Import an OBJ file", { "terrain.obj": obj });
  await expect(page.locator(".chosen")).toContainText("terrain.obj");
  await press("left");
  await enter("Mass, exact value", "7");
  await kept();
  await expect.poll(() => page.url().length, "the address is without the scene").toBeLessThan(200);

  const figure = await reload(page);
  const saved = (await save()).bytes;
  const { bodies, decorations } = JSON.parse(kinelab(["convert", "-"], saved));
  expect([bodies[0].mass, decorations[0].faces.length]).toEqual([7, 2 * 180 ** 2]);
  const archive = (await save("Save with its files")).bytes;
  expect(Object.keys(unzipSync(archive)).sort()).toEqual(["scene.json", "skin-2.png", "skin.png", "terrain.obj"]);
  const expectBothSkins = async () => {
    await expect(page.locator(".notices")).toBeEmpty();
    const picture = await pixels(figure);
    const magenta = find(picture, COLORS.magenta);
    const green = find(picture, COLORS.green);
    expect(Math.min(magenta.count, green.count)).toBeGreaterThan(500);
    expect(magenta.x).toBeLessThan(green.x);
  };
  await press("Render");
  await expectBothSkins();
  await press("New");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("My scene");
  await give("Open files", { "two-balls.zip": archive });
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Two balls");
  await ready(page);
  await expectBothSkins();
});

test("a draft comes back from a slow reload, during which its address changes", async ({ page, open }) => {
  const text = '{ "version": 1, "title": "Slow", "bodies": [{ "id": "a" }] } // A comment, which no address holds.';
  await design(page, open, text);
  const { add, kept, source } = author(page);
  await add("Bodies", "Body");
  await kept();
  const edited = await source();
  // The old page lives on until the new one arrives. Its speed changes meanwhile, and it writes that in the address.
  const rewritten = new Promise((resolve) => {
    page.on("console", (message) => message.text() === "rewritten" && resolve());
  });
  await page.route(
    ({ pathname }) => pathname === "/",
    (route) => rewritten.then(() => route.continue()),
  );
  await page.getByRole("button", { name: "Render", exact: true }).click();
  await page.getByRole("combobox", { name: "Speed" }).evaluate((speed) => {
    const change = () => {
      speed.value = "2";
      speed.dispatchEvent(new Event("change", { bubbles: true }));
      setInterval(() => location.hash.includes("speed=2") && console.log("rewritten"), 50);
    };
    addEventListener("beforeunload", () => setTimeout(change));
  });
  await Promise.all([page.waitForEvent("load"), page.reload()]);
  await ready(page);
  await expect(page.locator(".studio")).toBeVisible();
  expect(await source()).toBe(edited);
});

/** The text of a scene that plots `count` measured points, with coordinates from `value`. */
function logged(title, count, value) {
  const points = Array.from({ length: count }, (_, index) => [value(index), value(index + 0.5)]);
  const plots = [{ y: ["a.y"], data: [{ label: "Logger", points }] }];
  return JSON.stringify({ version: 1, title, bodies: [{ id: "a" }], plots });
}

const TOO_LARGE = [
  {
    kind: "a file whose link would be too long",
    // The entry that is left has the same address as the file's.
    start: "paused=1",
    show: (page, title) => author(page).give("Open files", { "log.json": logged(title, 40_000, Math.sin) }),
  },
  {
    kind: "a script's scene whose link would unpack to too much",
    start: "scene=spring&paused=1",
    show: async (page, title) =>
      call(
        await ready(page),
        "load",
        logged(title, 100_000, () => -Math.PI / 1e9),
      ),
  },
];

for (const { kind, start, show } of TOO_LARGE) {
  test(`${kind} survives Back, a reload and an export`, async ({ page, open }, info) => {
    await open(start);
    const title = "Logged </script>";
    const heading = page.getByRole("heading", { level: 1 });
    const first = await heading.textContent();
    await show(page, title);
    await expect(heading).toHaveText(title);
    await expect.poll(() => page.evaluate(() => history.state?.draft)).toBeTruthy();
    expect(page.url()).not.toMatch(/scene=|data=/);
    await page.goBack();
    await expect(heading).toHaveText(first);
    await page.goForward();
    await expect(heading).toHaveText(title);
    await reload(page);
    await expect(heading).toHaveText(title);
    await expect(drafts(page)).toHaveCount(0);

    await author(page).press("Share");
    await expect(page.getByRole("dialog").getByRole("status").first()).toContainText("Share the scene as a file.");
    await page.goto(pathToFileURL(await saveFile(page, "Offline page", info)).href);
    await ready(page);
    await expect(heading).toHaveText(title);
  });
}

test("an opened file comes back with its textures on Back and on a reload, and is no draft", async ({ page, open }) => {
  const figure = await open("scene=spring&paused=1");
  const title = page.getByRole("heading", { level: 1 });
  const course = { "ramp.scene": readFileSync("tests/fixtures/ramp.scene"), "stripes.png": png([255, 0, 255]) };
  await author(page).give("Open files", course);
  await expect(title).toHaveText("ramp");
  await ready(page);
  await page.locator("button[value=pendulum]").click();
  await expect(title).not.toHaveText("ramp");
  for (const comeBack of [() => page.goBack(), () => page.reload()]) {
    await comeBack();
    await expect(title).toHaveText("ramp");
    await ready(page);
    await call(figure, "pause");
    expect(find(await pixels(figure), COLORS.magenta).count).toBeGreaterThan(2000);
    await expect(page.locator(".studio")).toBeHidden();
  }
  await expect(drafts(page)).toHaveCount(0);
});

test("version 1 drafts move out of localStorage whole, and the browser is asked to keep them", async ({
  page,
  open,
}) => {
  const draft = JSON.parse(readFileSync("tests/released/1/draft.json", "utf8"));
  const broken = { ...draft, id: "second", title: "Unfinished", text: '{ "version": 1, "bodi' };
  const newer = { ...draft, id: "third", title: "From the future", scene: '{"version":9}', text: '{"version":9}' };
  await page.addInitScript(() => {
    navigator.storage.persist = async () => {
      window.wasAsked = true;
      return true;
    };
  });
  await open("scene=spring&paused=1");
  const store = (record) =>
    page.evaluate((record) => localStorage.setItem(`kinelab-draft:${record.id}`, JSON.stringify(record)), record);
  for (const record of [draft, broken, newer]) await store(record);
  await page.evaluate(() => history.replaceState({ draft: "first" }, ""));
  await reload(page);
  await expect(names(page)).toHaveText(["a", "b"]);
  expect(await page.evaluate(() => [localStorage.length, window.wasAsked])).toEqual([0, true]);
  await expect(page.locator(".keeping")).toContainText("A draft is kept in this browser.");
  const { press, save, add, kept } = author(page);
  expect((await save()).bytes.toString()).toBe(draft.text);
  await add("Bodies", "Body");
  await kept();

  // A tab that still runs the older release writes the first draft again.
  await store({ ...draft, title: "Older tab", saved: draft.saved + 1 });
  await reload(page);
  await expect(names(page)).toHaveCount(3);
  await expect(drafts(page)).toHaveCount(4);
  for (const { title, text } of [broken, newer]) {
    await press(title);
    await expect(page.getByRole("textbox", { name: "Source" })).toHaveValue(text);
  }
});

test("where storage is forbidden or full, the panel says so, and the tab holds the draft", async ({ page, open }) => {
  await page.addInitScript(() => {
    const put = IDBObjectStore.prototype.put;
    IDBObjectStore.prototype.put = function (...args) {
      const request = put.apply(this, args);
      // A full disk lets the request succeed, and then aborts its transaction.
      if (window.isFull) request.addEventListener("success", () => this.transaction.abort());
      return request;
    };
    const forbid = (name) =>
      Object.defineProperty(window, name, {
        get() {
          throw new DOMException("No.", "SecurityError");
        },
      });
    if (sessionStorage.isForbidden) ["indexedDB", "localStorage"].forEach(forbid);
  });
  await begin(page, open);
  const { add, kept, press } = author(page);
  const expectRefused = async () => {
    await add("Bodies", "Body");
    await expect(page.locator(".keeping")).toContainText("This browser cannot keep a draft");
    await expect(page.locator(".draft")).toContainText("Only until this tab closes");
  };
  await add("Bodies", "Body");
  await kept();
  await page.evaluate("window.isFull = true");
  await expectRefused();
  await page.evaluate("window.isFull = false");
  await add("Bodies", "Body");
  await kept();
  await expect(drafts(page)).toHaveCount(1);

  await page.evaluate("sessionStorage.isForbidden = 1");
  await reload(page);
  await press("New");
  await expect(page.locator(".studio")).toBeVisible();
  await expectRefused();
  await page.locator("button[value=pendulum]").click();
  await expect(page.locator(".studio")).toBeHidden();
  await drafts(page).click();
  await expect(names(page)).toHaveCount(1);
  const asked = page.waitForEvent("dialog");
  await page.close({ runBeforeUnload: true });
  expect((await asked).type()).toBe("beforeunload");
  await (await asked).accept();
});

/** A scene with a comment at the end of every line. */
function commented(name) {
  const lines = JSON.stringify(JSON.parse(readFileSync(`scenes/${name}.json`, "utf8")), null, 1).split("\n");
  return lines.map((line, index) => `${line} ${index % 2 ? `// <${index}>` : `/* <${index}> */`}`).join("\n");
}

for (const [seed, name] of ["spring-rotation", "launch-angle", "fountain"].entries()) {
  test(`after any edits of ${name} and a reload, the draft has every comment and every asset`, async ({
    page,
    open,
  }) => {
    const text = commented(name);
    const figure = await design(page, open, text);
    const { give, add, unfold, kept, source, save } = author(page);
    const assets = [];
    for (let round = 0; round < 3; round++) {
      assets.push(png([255, 80 * round, seed]), Buffer.from(terrain(round + 1)));
      await add("Decorations", "Mesh");
      await unfold("Look");
      await give("Use an image of your own", { "skin.png": assets.at(-2) });
      await expect(page.getByRole("combobox", { name: "Material" })).not.toHaveValue("");
      await give("Import an OBJ file", { "shape.obj": assets.at(-1) });
      await expect(page.locator(".chosen")).toContainText(/shape(-\d)?\.obj/);
      await editAtRandom(figure, 10 * seed + round, 15);
    }
    await kept();
    const before = { text: await source(), scene: await sceneOf(figure) };
    expect(before.text).not.toBe(text);
    await reload(page);
    expect({ text: await source(), scene: await sceneOf(figure) }).toEqual(before);
    const marks = (text) => text.match(/<\d+>/g).sort();
    expect(marks(before.text)).toEqual(marks(text));
    const { "scene.json": _, ...files } = unzipSync((await save("Save with its files")).bytes);
    const hex = (list) => list.map((bytes) => Buffer.from(bytes).toString("hex")).sort();
    expect(hex(Object.values(files))).toEqual(hex(assets));
  });
}

test("an edit that is under way at Back goes into its own draft, and into no other scene", async ({ page, open }) => {
  const figure = await design(
    page,
    open,
    '{ "version": 1, "title": "First", "bodies": [{ "id": "a", "radius": 0.2 }] }',
  );
  const { press, add, field, handle, kept, give } = author(page);
  const title = page.getByRole("heading", { level: 1 });
  await add("Decorations", "Mesh");
  await give("Import an OBJ file", { "broken.obj": "f 1 2 3" });
  await expect(page.getByRole("alert")).toContainText("broken.obj");
  await kept();
  const first = await sceneOf(figure);

  await press("New");
  await expect(title).toHaveText("My scene");
  await field("Title").fill("Second");
  await page.goBack();
  await expect(title).toHaveText("First");
  await press("Second");
  await expect(title).toHaveText("Second");

  await add("Bodies", "Body");
  const { x, y } = await handle("hub");
  await page.mouse.move(x, y);
  await page.mouse.down();
  await page.mouse.move(x + 60, y, { steps: 2 });
  await page.goBack();
  await expect(title).toHaveText("First");
  await expect(page.locator(".studio")).toBeVisible();
  await page.mouse.move(x + 120, y, { steps: 2 });
  await page.mouse.up();
  expect(await sceneOf(await reload(page))).toEqual(first);
  await expect(page.getByRole("button", { name: "Save with its files" })).toBeHidden();
});

test("a file that is being mended keeps its images and meshes through a reload", async ({ page, open }) => {
  await open("scene=spring&paused=1");
  const text = JSON.stringify({
    version: 1,
    materials: [{ id: "m", texture: "w.png" }],
    obstacles: [{ type: "mesh", file: "m.obj" }],
    bodies: [{ radius: 1, look: { material: "m" } }],
  });
  const { give, press, kept } = author(page);
  await give("Open files", {
    "t.json": text.replace("radius", "radus"),
    "w.png": png([255, 0, 255]),
    "m.obj": terrain(2),
  });
  await press("Mend it in Source");
  await expect(page.getByRole("button", { name: "Save with its files" })).toBeVisible();
  await kept();
  const figure = await reload(page);
  await page.getByRole("textbox", { name: "Source" }).fill(text);
  await expect(page.locator(".code .mistake")).toBeEmpty();
  await press("Render");
  expect((await sceneOf(figure)).obstacles[0].faces).toHaveLength(8);
  expect(find(await pixels(figure), COLORS.magenta).count).toBeGreaterThan(50);
});
