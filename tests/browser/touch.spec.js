import { author, sceneOf } from "./support/author.js";
import { call, expect, ready, test, timeOf } from "./support/test.js";

test.use({ viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true });

/** Moves one finger by some pixels, from a point that is a fraction of the way along an element. */
async function swipe(target, fraction, [right, down]) {
  await target.evaluate((element) => element.scrollIntoView({ block: "center" }));
  const { x, y, width, height } = await target.boundingBox();
  const devtools = await target.page().context().newCDPSession(target.page());
  for (let step = 0; step <= 10; step++) {
    const touchPoints = [{ x: x + fraction * width + (right * step) / 10, y: y + height / 2 + (down * step) / 10 }];
    await devtools.send("Input.dispatchTouchEvent", { type: step ? "touchMove" : "touchStart", touchPoints });
  }
  // A finger that rests before it lifts leaves the page with no fling.
  await target.page().waitForTimeout(200);
  await devtools.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
}

const PHONE = '<meta name="viewport" content="width=device-width, initial-scale=1">';

test("a swipe across any slider scrolls, and a tap or a drag along it sets it", async ({ page, notes }) => {
  await notes(`${PHONE}<div style="height: 900px"></div>
    <p><kinelab-slider path="bodies.bob.mass" label="Inline" min="1" max="9"></kinelab-slider></p>
    <kinelab-figure scene="spring" controls="stiffness" paused></kinelab-figure><div style="height: 900px"></div>`);
  const figure = await ready(page);
  await call(figure, "advance", 4);
  const state = async () => [await call(figure, "link"), await timeOf(figure)];
  for (const name of ["Inline", "Stiffness", "Time"]) {
    const slider = page.getByRole("slider", { name });
    await slider.evaluate((element) => element.scrollIntoView({ block: "center" }));
    const before = { state: await state(), notch: await slider.inputValue(), top: (await slider.boundingBox()).y };
    await swipe(slider, 0.7, [6, -120]);
    await expect.poll(async () => (await slider.boundingBox()).y, name).toBeLessThan(before.top - 60);
    expect([await state(), await slider.inputValue()], name).toEqual([before.state, before.notch]);

    const place = () => slider.evaluate(({ value, max }) => value / max);
    await slider.tap();
    await expect.poll(place, name).toBeCloseTo(0.5, 1);
    const tapped = await state();
    expect(tapped, name).not.toEqual(before.state);
    await swipe(slider, 0.5, [0.3 * (await slider.boundingBox()).width, 5]);
    await expect.poll(place, name).toBeGreaterThan(0.75);
    expect(await state(), name).not.toEqual(tapped);
  }
});

test("a tap on a plot's corner shows its buttons, and only a second one presses them", async ({ page, open }) => {
  await open("scene=spring&paused=1");
  const plot = page.locator(".plot", { hasText: "Position" });
  await plot.evaluate((element) => element.scrollIntoView({ block: "center" }));
  const { x, y, width, height } = await plot.getByRole("button", { name: "Remove this plot" }).boundingBox();
  await page.touchscreen.tap(x + width / 2, y + height / 2);
  await expect(plot.locator(".corner")).toHaveCSS("opacity", "1");
  await page.touchscreen.tap(x + width / 2, y + height / 2);
  await expect(plot).toHaveCount(0);
});

test("the notice of a divergence leaves the picture clear, and has its buttons in view", async ({
  page,
  open,
  notes,
}) => {
  for (const show of [
    () => open("scene=stiff-spring&speed=10"),
    () => notes(`${PHONE}<kinelab-figure scene="stiff-spring" speed="10"></kinelab-figure>`),
  ]) {
    await show();
    await expect(page.getByRole("alert").getByRole("button")).toHaveCount(4);
    for (const button of await page.getByRole("alert").getByRole("button").all())
      await expect(button).toBeInViewport({ ratio: 1 });
    const picture = await page.locator("canvas").boundingBox();
    expect(picture.height).toBeGreaterThan(150);
    expect((await page.getByRole("alert").boundingBox()).y).toBeGreaterThanOrEqual(picture.y + picture.height - 1);
  }
});

test("a finger moves and turns an item, keeps what was typed, and scrolls past its sliders", async ({ page, open }) => {
  const figure = await open("scene=spring&paused=1");
  const { field } = author(page);
  for (const name of ["Design", "bob"]) await page.getByRole("button", { name, exact: true }).tap();
  const bob = async () => (await sceneOf(figure)).bodies.find(({ id }) => id === "bob");
  await field("Mass, exact value").fill("7");
  await swipe(page.locator("[data-handle=y]"), 0.5, [0, -60]);
  await swipe(page.locator("[data-handle=turn]"), 0.5, [-76, 0]);
  const edited = await bob();
  expect(edited).toMatchObject({ mass: 7, orientation: { axis: [0, 0, 1], angle: "90°" } });
  expect(edited.position[1]).toBeGreaterThan(0);
  await swipe(page.locator(".studio").getByRole("slider", { name: "Radius" }), 0.8, [4, -70]);
  expect(await bob()).toEqual(edited);
});
