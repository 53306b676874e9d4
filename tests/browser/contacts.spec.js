import { readFileSync } from "node:fs";
import { COLORS, call, expect, find, kinelab, locate, pixels, test } from "./support/test.js";

const SQUARE = "v -2 0 -2\nv 2 0 -2\nv 2 0 2\nv -2 0 2\nf -4 -3 -2 -1\n";

async function pick(page, files) {
  const chooser = page.waitForEvent("filechooser");
  await page.getByRole("button", { name: "Open files" }).click();
  const file = ([name, text]) => ({ name, mimeType: "text/plain", buffer: Buffer.from(text) });
  await (await chooser).setFiles(Object.entries(files).map(file));
}

test("a mesh from an OBJ file is drawn, holds a ball, and goes into the link @both", async ({ page, open }) => {
  const figure = await open("scene=spring&paused=1");
  const scene = JSON.stringify({
    version: 1,
    title: "Tray",
    gravity: [0, -10, 0],
    contact: { restitution: 0 },
    bodies: [{ radius: 0.25, position: [0.5, 1, 0] }],
    obstacles: [{ type: "mesh", file: "models/tray.obj", look: { color: "#ff00ff" } }],
    view: { direction: [0, 1, 1] },
  });
  await pick(page, { "tray.json": scene });
  await expect(page.getByRole("alert")).toContainText('obstacles.0.file: the mesh "models/tray.obj" was not found');
  await pick(page, { "tray.json": scene, "tray.obj": SQUARE.replace("-1", "9") });
  await expect(page.getByRole("alert")).toContainText("tray.obj, line 5: there is no vertex 9");
  await pick(page, { "tray.json": scene, "tray.obj": SQUARE });
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Tray");
  for (const [method, ...args] of [["pause"], ["reset"], ["advance", 1]]) await call(figure, method, ...args);
  expect(find(await pixels(figure), COLORS.magenta).count).toBeGreaterThan(5000);
  const snapshot = await call(figure, "snapshot");
  expect(snapshot.bodies[0].position[1]).toBeCloseTo(0.25, 9);
  expect(JSON.parse(kinelab(["run", await call(figure, "link"), "--time=1"]))).toEqual(snapshot);
});

test("a course file's model is drawn", async ({ page, open }) => {
  const figure = await open("scene=spring&paused=1");
  const course = readFileSync("tests/fixtures/ramp.scene", "utf8").replace(
    '<model mesh="pot" material="striped"/>',
    '<material name="pink"><diffuse r="1" g="0" b="1"/><ambient r="1" g="0" b="1"/></material><model mesh="pot" material="pink"><scale x="1" y="1" z="0.2"/></model>',
  );
  await pick(page, { "ramp.scene": course });
  await expect(page.getByRole("status")).toContainText("teapot.obj");
  expect(find(await pixels(figure), COLORS.magenta).count).toBe(0);
  await pick(page, { "ramp.scene": course, "teapot.obj": "v -1 0 0\nv 1 0 0\nv 0 2 0\nf 1 2 3\n" });
  await expect(page.getByRole("status")).not.toContainText("teapot.obj");
  expect(find(await pixels(figure), COLORS.magenta).count).toBeGreaterThan(500);
});

test("a selected ball shows its weight, the normal force and friction", async ({ page, open }) => {
  const figure = await open("scene=sliding-into-rolling&ui=figure&paused=1&set.bodies.ball.look.trail=0");
  await call(figure, "advance", 0.5);
  const ball = await locate(figure, COLORS.blue);
  await page.mouse.click(ball.x, ball.y);
  const labels = async () => (await page.locator(".forces text").allTextContents()).sort().join().replace(/\s/g, " ");
  await expect.poll(labels).toBe("Friction 0.785 N,Normal 9.81 N,Weight 9.81 N");
  await call(figure, "advance", 1.5);
  await expect.poll(labels).toBe("Normal 9.81 N,Weight 9.81 N");
});

test("a histogram follows the run, under its expected curve", async ({ page, open }) => {
  const figure = await open("scene=gas-and-piston&ui=figure&paused=1&plots=speeds");
  const bars = async () => (await page.locator(".bars").getAttribute("d")).split("z").length - 1;
  await expect.poll(bars).toBeLessThan(3);
  await call(figure, "advance", 3);
  await expect.poll(bars).toBeGreaterThan(10);
  await expect(page.locator(".plot")).toContainText("Maxwell");
  expect((await page.locator(".curve").getAttribute("d")).match(/[ML]/g)).toHaveLength(20);
});
