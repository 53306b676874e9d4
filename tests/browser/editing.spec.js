// Edits change the author's text in place, and change nothing that was not asked for.

import { readFileSync } from "node:fs";
import { author, begin, design, sceneOf } from "./support/author.js";
import { call, drag, expect, kinelab, test } from "./support/test.js";

test.use({ viewport: { width: 1200, height: 760 } });

const WEEK_3 = `// Week 3
{
    version: 1, title: 'Pair',
    parameters: [{ id: "k", value: 4.0 }],   // for the quiz
    bodies: [
        // the hook
        { id: "a", radius: 0.2, position: [-1, "k - 4", 0] },
        { Mass: 2.50, id: "b", radius: 0.2, position: [1, 0, /* flat */ 0] },  // heavy
    ],
    springs: [{ between: ["a", "b"], stiffness: "2*k" }],
    controls: [{ path: "bodies.b.mass", min: 1, max: 40 }],
    view: { frame: { min: [-3, -2, 0], max: [3, 2, 0] } },
}
`;

test("dragging, sliders, undo, Save and reopening change only what was edited", async ({ page, open }) => {
  await design(page, open, WEEK_3);
  const { press, pull, source, save, give } = author(page);
  expect(await source()).toBe(WEEK_3);
  await press("a");
  await pull("x", [-60, 0]);
  const dragged = await source();
  const x = Number(/position: \[(.*?), "k/.exec(dragged)[1]);
  expect(x).toBeLessThan(-1);
  expect(dragged).toBe(WEEK_3.replace("[-1,", `[${x},`));

  await press("Render");
  await page.getByRole("slider", { name: "Mass" }).press("End");
  await press("Design");
  const slid = dragged.replace("2.50", "40");
  expect(await source()).toBe(slid);
  await press("Undo");
  expect(await source()).toBe(dragged);
  await press("Redo");
  const { name, bytes } = await save();
  expect([name, bytes.toString()]).toEqual(["week3.json", slid]);

  await give("Open files", { "again.json": bytes });
  await expect(page.locator(".studio")).toBeHidden();
  await press("Design");
  expect(await source()).toBe(slid);
});

test("what is typed in a field is kept by a drag, undone by Ctrl+Z, and safe from Backspace", async ({
  page,
  open,
}) => {
  const figure = await begin(page, open);
  const { add, field, pull, press } = author(page);
  const bodies = async () => (await sceneOf(figure)).bodies;
  await add("Bodies", "Body");
  await field("Mass, exact value").fill("7");
  await pull("hub", [120, 0]);
  const [moved] = await bodies();
  expect(moved.mass).toBe(7);
  expect(moved.position[0]).toBeGreaterThan(0);

  await field("Mass, exact value").fill("3");
  await page.keyboard.press("Enter");
  await page.keyboard.press("Control+z");
  expect(await bodies()).toEqual([moved]);
  await expect(field("Mass, exact value")).toHaveValue("7");

  // What is refused stays to be mended.
  await field("Mass, exact value").fill("2 * (3");
  await page.keyboard.press("Enter");
  await page.keyboard.press("End");
  await page.keyboard.type(")\n");
  expect((await bodies())[0].mass).toBe("2 * (3)");

  for (const control of [page.getByRole("slider", { name: "Mass" }), page.getByRole("checkbox", { name: "Fixed" })])
    for (const key of ["Backspace", "Delete"]) await control.press(key);
  await page.getByRole("slider", { name: "Time" }).press("Backspace");
  expect(await bodies()).toHaveLength(1);

  await add("Bodies", "Body");
  await field("Charge, exact value").fill("5");
  await press("body1");
  expect((await bodies()).map(({ charge }) => charge)).toEqual([undefined, 5]);
  await page.keyboard.press("Delete");
  expect((await bodies()).map(({ id }) => id)).toEqual(["body2"]);
});

test("Ctrl+Z in Source undoes typing and edits in the picture alike", async ({ page, open }) => {
  await design(page, open, WEEK_3);
  await author(page).press("a");
  await author(page).press("Pin");
  await page.getByRole("tab", { name: "Source" }).click();
  const text = page.getByRole("textbox", { name: "Source" });
  const pinned = await text.inputValue();
  await text.press("Control+End");
  await page.keyboard.insertText("// more");
  await page.keyboard.press("Control+z");
  await expect(text).toHaveValue(pinned);
  await page.keyboard.press("Control+z");
  await expect(text).toHaveValue(WEEK_3);
});

test("deleting a body takes only its own share of what it shared, and says what went", async ({ page, open }) => {
  const scene = {
    version: 1,
    title: "Three",
    bodies: [{ id: "a" }, { id: "b", position: [1, 0, 0] }, { position: [2, 0, 0] }],
    springs: [
      { between: ["a", "b"], stiffness: 1 },
      { between: ["b", "bodies.2"], stiffness: 2 },
    ],
    measurements: [
      { id: "reach", value: "a.x" },
      { id: "twice", value: "2 * reach" },
      { id: "fall", value: "b.y" },
    ],
    stop: "a.y < -1 or (b.y < -1 and a.x > 5) or t > 9",
    plots: [
      { title: "Height", y: ["a.y", "bodies.b.position.y", "bodies.2.y"] },
      { y: ["twice"] },
      { x: "a.x", y: ["b.x"] },
    ],
    controls: [{ path: "bodies.a.mass" }, { path: "bodies.2.mass" }, { path: "springs.1.stiffness" }],
  };
  const figure = await design(page, open, JSON.stringify(scene, null, 1));
  const { press } = author(page);
  await press("a");
  await press("Delete");
  expect(await sceneOf(figure)).toEqual({
    ...scene,
    bodies: scene.bodies.slice(1),
    springs: [{ between: ["b", "bodies.1"], stiffness: 2 }],
    measurements: [{ id: "fall", value: "b.y" }],
    stop: "(b.y < -1) or t > 9",
    plots: [{ title: "Height", y: ["bodies.b.position.y", "bodies.1.y"] }],
    controls: [{ path: "bodies.1.mass" }, { path: "springs.0.stiffness" }],
  });
  for (const words of ['the line "a.y" of the plot "Height"', "the stop", 'the measurement "twice"', "a spring"])
    await expect(page.locator(".losses")).toContainText(words);
  await press("Bring it all back");
  expect(await sceneOf(figure)).toEqual(scene);
  await expect(page.locator(".losses")).toBeHidden();
});

test("a new id reaches every formula, and one that would change a formula's meaning is refused", async ({
  page,
  open,
}) => {
  const sceneWith = (k, bob) => ({
    version: 1,
    title: "Names",
    parameters: [
      { id: k, value: 2 },
      { id: "kk", value: `${k}² # k is squared` },
    ],
    solver: { integrator: { steps: [`v += a(x, v) * dt * ${k} / 2`, "x += v * dt"] } },
    bodies: [{ id: bob, mass: `kk + ${k}`, position: [1, 0, 0], orientation: { angle: `${k}°` } }],
    forces: [{ type: "potential", energy: `${k} * r^2`, acts_on: [bob] }],
    stop: `length(${bob}) > 9 * ${k}`,
    plots: [{ y: [`${k} * ${bob}.x`, `bodies.${bob}.speed`] }],
    controls: [{ path: `parameters.${k}.value` }, { path: `bodies.${bob}.charge` }],
  });
  const figure = await design(page, open, JSON.stringify(sceneWith("k", "bob"), null, 1));
  const { press, unfold, field, enter } = author(page);
  await press("bob");
  for (const [id, words] of [
    ["momentum", "already names something"],
    ["red-ball", "could not spell"],
  ]) {
    await enter("Id", id);
    await expect(page.getByRole("alert")).toContainText(words);
  }
  await enter("Id", "ball");
  await press("Scene");
  await unfold("Parameters");
  await page.locator(".chosen summary", { hasText: /^1k$/ }).click();
  await enter("Id", "time");
  await expect(page.getByRole("alert")).toContainText('"time" already names something');
  await enter("Id", "r");
  await expect(page.getByRole("alert")).toContainText('"r" already means something in forces.0.energy');
  await expect(field("Id")).toHaveValue("r");
  await enter("Id", "κ");
  expect(await sceneOf(figure)).toEqual(sceneWith("κ", "ball"));
  await press("Remove 1");
  await expect(page.getByRole("alert")).toContainText('The parameter "κ" is used in');
});

test("a file with a typo opens into Source, and is saved as typed until it is mended", async ({ page, open }) => {
  const figure = await open("scene=spring&paused=1");
  const { give, press, save } = author(page);
  const text = page.getByRole("textbox", { name: "Source" });
  const wrong = WEEK_3.replace("stiffness", "stifness");
  await give("Open files", { "week3.json": wrong });
  await press("Mend it in Source");
  await expect(text).toHaveValue(wrong);
  await expect(page.locator(".code .mistake")).toContainText("Line 10, springs.0.stifness");
  const { name, bytes } = await save();
  expect([name, bytes.toString()]).toEqual(["week3.json", wrong]);
  await expect(page.locator(".notices")).toContainText("with its mistake");
  await press("Render");
  await expect(page.locator(".notices")).toContainText("The source has a mistake");
  await press("Share");
  await expect(page.getByRole("dialog")).toContainText("The source has a mistake");
  await press("Close");
  await text.fill(WEEK_3);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Pair");

  const course = readFileSync("tests/fixtures/ramp.scene", "utf8");
  await give("Open files", { "ramp.scene": course.replace("</scene>", "</scen>") });
  await press("Mend it in Source");
  await expect(page.locator(".code .mistake")).toContainText("Line ");
  await text.fill(course);
  await expect(page.locator(".code .mistake")).toBeEmpty();
  expect((await sceneOf(figure)).bodies).toEqual(JSON.parse(kinelab(["convert", "tests/fixtures/ramp.scene"])).bodies);
  expect((await save()).name).toBe("ramp.scene");
});

test("20° is a tilt of 20°, typed or by the handle that turns", async ({ page, open }) => {
  const figure = await begin(page, open);
  const { add, enter, handle, field, press } = author(page);
  const tilt = async () => {
    const [, , z, w] = (await call(figure, "snapshot")).bodies[0].orientation;
    return (2 * Math.atan2(z, w) * 180) / Math.PI;
  };
  /** Drags the handle about the item's centre, anticlockwise. */
  const turn = async (degrees) => {
    const centre = await handle("hub");
    const knob = await handle("turn");
    const x = knob.x - centre.x;
    const y = centre.y - knob.y;
    const angle = (degrees * Math.PI) / 180;
    const to = [x * Math.cos(angle) - y * Math.sin(angle), x * Math.sin(angle) + y * Math.cos(angle)];
    await drag(page, knob, [to[0] - x, y - to[1]]);
  };
  await add("Bodies", "Body");
  for (const [typed, degrees] of [
    ["20°", 20],
    ["-12,5", -12.5],
    ["pi / 6", 30],
    ["0.5 rad", 90 / Math.PI],
    ["atan(1)", 45],
    ["40 / 2", 20],
  ]) {
    await enter("Angle, exact value", typed);
    expect(await tilt(), typed).toBeCloseTo(degrees, 9);
  }
  await turn(-65);
  expect(await tilt()).toBeCloseTo(-45, 9);
  await expect(field("Angle, exact value")).toHaveValue("-45");
  await add("Obstacles", "Plane");
  await turn(30);
  expect((await sceneOf(figure)).obstacles[0].normal).toEqual([-0.5, 0.866025, 0]);

  await press("body1");
  await press("Give readers a control for Angle");
  await press("Render");
  const exact = page.getByRole("textbox", { name: "Angle of body1, exact value" });
  await expect(exact).toHaveValue("-45");
  await exact.fill("60");
  await press("Design");
  expect(await tilt()).toBeCloseTo(60, 9);
});

test("sliders reach everyday values, and hold a value that was typed beyond them", async ({ page, open }) => {
  const figure = await design(page, open, WEEK_3);
  const { press, unfold, enter } = author(page);
  await unfold("Gravity");
  await page.getByRole("slider", { name: "Gravity y" }).press("Home");
  expect((await sceneOf(figure)).gravity).toEqual([0, -20, 0]);
  await press("b");
  await enter("Mass, exact value", "500");
  await press("a");
  await press("Give readers a control for Mass");
  await enter("Mass, exact value", "500");
  await press("Render");
  for (const [name, index] of [
    ["Mass", 1],
    ["Mass of a", 0],
  ]) {
    await page.getByRole("slider", { name, exact: true }).press("ArrowLeft");
    const { mass } = (await sceneOf(figure)).bodies[index];
    expect(mass, name).toBeLessThan(500);
    expect(mass, name).toBeGreaterThan(480);
  }
});

test("a plot's quantity is chosen from a list, even for a body with no id", async ({ page, open }) => {
  const figure = await design(
    page,
    open,
    '{ "version": 1, "title": "One",\n"bodies": [{}], "plots": [{ "y": ["t"] }] }',
  );
  const { unfold } = author(page);
  for (const name of ["Plots", "1", "Y"]) await unfold(name);
  await page.getByRole("combobox", { name: "Choose a quantity for 1" }).selectOption("bodies.0.vy");
  await page.getByRole("combobox", { name: "Choose a quantity for X" }).selectOption("bodies.0.y");
  expect((await sceneOf(figure)).plots).toEqual([{ x: "bodies.0.y", y: ["bodies.0.vy"] }]);
});

test("a formula keeps its line breaks in a field, and a measurement goes without its namesakes", async ({
  page,
  open,
}) => {
  const scene = {
    version: 1,
    title: "Lines",
    bodies: [{ id: "bob", mass: "2 # base\n + 3" }],
    measurements: [
      { id: "energy", value: "bob.x" },
      { id: "bob", value: "t" },
    ],
    stop: "bob.y < -1 # low\n or t > 5",
    plots: [{ y: ["energy.total", "bob.x", "energy", "bob"] }],
  };
  const figure = await design(page, open, JSON.stringify(scene, null, 1));
  const { press, field, unfold } = author(page);
  const appendZero = async (name) => {
    await field(name).press("End");
    await page.keyboard.type("0\n");
  };
  await appendZero("Stop");
  await unfold("Measurements");
  for (const label of ["Remove 2", "Remove 1"]) await press(label);
  await press("bob");
  await appendZero("Mass, exact value");
  expect(await sceneOf(figure)).toEqual({
    ...scene,
    bodies: [{ id: "bob", mass: "2 # base\n + 30" }],
    measurements: [],
    stop: `${scene.stop}0`,
    plots: [{ y: ["energy.total", "bob.x"] }],
  });
});

test("a drag adds to a formula, so that its parameter still moves the body", async ({ page, open }) => {
  const body = { id: "a", radius: 0.2, position: ["L", "0 * L # level", 0], orientation: { angle: "L°" } };
  // Seen face-on, an angle on the screen is the angle in the scene.
  const view = { direction: [0, 0, 1], frame: { min: [-3, -2, 0], max: [3, 2, 0] } };
  const scene = { version: 1, title: "Offset", parameters: [{ id: "L", value: 1 }], bodies: [body], view };
  const figure = await design(page, open, JSON.stringify(scene, null, 1));
  const { press, pull } = author(page);
  await press("a");
  for (const by of [
    [-90, -90],
    [-90, -90],
  ])
    await pull("hub", by);
  await pull("turn", [-76, 0]);
  const [{ position, orientation }] = (await sceneOf(figure)).bodies;
  expect(position[0]).toMatch(/^L - [\d.]+$/);
  expect(position[1]).toMatch(/^\(0 \* L # level\n\) \+ [\d.]+$/);
  expect(orientation.angle).toBe("L° + 90°");
  const place = async () => (await call(figure, "snapshot")).bodies[0].position;
  const [x, y] = await place();
  await call(figure, "set", "parameters.L.value", 3);
  expect(await place()).toEqual([x + 2, y, 0]);
});
