// Scenes on a site that asks its readers to sign in.

import { PNG } from "pngjs";
import { COLORS, call, expect, find, pixels, plainImage, ready, test } from "./support/test.js";

const SCENE = JSON.stringify({
  version: 1,
  materials: [{ id: "skin", texture: "skin.png" }],
  bodies: [{ radius: 1, look: { material: "skin" } }],
});
const FILES = { "/course/ball.json": SCENE, "/course/skin.png": PNG.sync.write(plainImage([255, 0, 255])) };
const OPEN_TO_ALL = { "Access-Control-Allow-Origin": "*" };

/** Serves Kinelab, and a folder that needs a cookie. Cookies know no ports, so the cookie would suit every server here. */
async function signedIn(context, host, files, redirects = {}) {
  const intercept = (path, request, response) => {
    if (redirects[path]) return response.writeHead(302, { Location: redirects[path], ...OPEN_TO_ALL }).end();
    return path.startsWith("/course/") && request.headers.cookie !== "student=secret" && response.writeHead(403).end();
  };
  const school = await host({ files: { ...FILES, ...files }, intercept });
  await context.addCookies([{ name: "student", value: "secret", url: school.url }]);
  return school;
}

test("a scene on the page's own origin is fetched with the login, which a redirect does not take elsewhere", async ({
  page,
  context,
  host,
  expectedErrors,
}) => {
  expectedErrors.push(/403/);
  const other = await host({ files: { "/plain.json": '{ "version": 1, "bodies": [{}, {}] }' }, headers: OPEN_TO_ALL });
  const notes = `<!doctype html><script type="module" src="kinelab.js"></script>
    <kinelab-figure src="course/ball.json"></kinelab-figure><kinelab-figure src="moved.json"></kinelab-figure>`;
  const school = await signedIn(context, host, { "/notes.html": notes }, { "/moved.json": `${other.url}plain.json` });
  await page.goto(`${school.url}notes.html`);
  expect(find(await pixels(await ready(page)), COLORS.magenta).count).toBeGreaterThan(2000);
  expect((await call(page.locator("kinelab-figure").last(), "snapshot")).points).toBe(2);
  expect(other.requests.map(({ path, headers }) => [path, headers.cookie])).toEqual([["/plain.json", undefined]]);

  await context.clearCookies();
  await page.reload();
  await expect(page.getByRole("alert")).toContainText(/answered 403.*sign in/);
});

test("a frame lends the login to its own origin's page, and not to another's that could read the scene back", async ({
  page,
  context,
  host,
  expectedErrors,
}) => {
  expectedErrors.push(/403/);
  const frame = (address) => `<!doctype html><iframe src="${address}#src=course/ball.json&ui=canvas"></iframe>`;
  const school = await signedIn(context, host, { "/notes.html": frame("./") });
  await page.goto(`${school.url}notes.html`);
  expect((await call(await ready(page.frameLocator("iframe")), "snapshot")).points).toBe(1);

  await page.goto((await host({ files: { "/index.html": frame(school.url) } })).url);
  await expect(page.frameLocator("iframe").getByRole("alert")).toContainText(/answered 403.*must be public/);
});
