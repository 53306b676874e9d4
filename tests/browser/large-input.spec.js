import { COLORS, call, expect, find, pixels, test } from "./support/test.js";

const file = (name, text) => ({ name, mimeType: "text/plain", buffer: Buffer.from(text) });

async function pick(page, ...files) {
  const chooser = page.waitForEvent("filechooser");
  await page.getByRole("button", { name: "Open files" }).click();
  await (await chooser).setFiles(files);
}

test("a plot of 100,000 data points is drawn with few elements, and the longest formula opens", async ({
  page,
  open,
}) => {
  const figure = await open("scene=spring&paused=1");
  const points = Array.from({ length: 100_000 }, (_, index) => [
    index / 10_000,
    Math.sin(index / 5000) + (index % 7) / 50,
  ]);
  const scene = {
    version: 1,
    title: "Logged",
    bodies: [{ id: "cart", position: [Array(5000).fill("1").join("+"), 0, 0] }],
    plots: [{ title: "Track", y: ["cart.vx"], whole_run: true, data: [{ label: "Logger", points }] }],
  };
  await pick(page, file("logged.json", JSON.stringify(scene)));
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Logged");
  await expect(page.getByText("Logger")).toBeVisible();
  await call(figure, "advance", 1);
  expect((await call(figure, "snapshot")).bodies[0].position[0]).toBe(5000);
  expect(await figure.locator("svg *").count()).toBeLessThan(10_000);
});

test("each use of one OBJ file is drawn in its own place, and the link holds them all", async ({ page, open }) => {
  const figure = await open("scene=spring&paused=1");
  const tile = (x, color) => ({ type: "mesh", file: "tile.obj", position: [x, 0, 0], look: { color } });
  const scene = { version: 1, title: "Tiles", obstacles: [tile(-2, "blue")], decorations: [tile(1, "orange")] };
  await pick(
    page,
    file("tiles.json", JSON.stringify(scene)),
    file("tile.obj", "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3 4"),
  );
  const expectBothTiles = async () => {
    await expect(page.getByRole("heading", { level: 1 })).toHaveText("Tiles");
    const picture = await pixels(figure);
    const left = find(picture, COLORS.blue);
    const right = find(picture, COLORS.orange);
    expect(Math.min(left.count, right.count)).toBeGreaterThan(1000);
    expect(left.x).toBeLessThan(right.x);
  };
  await expectBothTiles();
  const link = await call(figure, "link");
  await page.goto("about:blank");
  await page.goto(link);
  await expectBothTiles();
});
