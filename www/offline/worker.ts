// The service worker, which keeps one whole build of the site for when there is no network.
// The network is asked first, so nothing is stale while there is one that answers.

export {};

declare const self: ServiceWorkerGlobalScope;
/** The digest of each file of this build, by its path. */
declare const FILES: Record<string, string>;
/** A stamp that identifies the whole of `FILES`. */
declare const RELEASE: string;
/** The stamp that the page's script puts on the addresses of the files that it loads late. */
declare const BUILD: string;

const { scope } = self.registration;
/** The start of the names of this site's caches. One origin may have several sites, in different folders. */
const PREFIX = `kinelab ${scope} `;
const STORE = PREFIX + RELEASE;
/** How many milliseconds the network has to bring the whole of a file that is also saved. */
const NETWORK_TIMEOUT = 3000;

/** Whether the network has run out of time since a page was last opened. That page's other files then do not wait for it. */
let isHanging = false;

/** Saves every file. If one is missing or is another build's, as during an upload, none is saved and the last build stays. */
async function save(): Promise<void> {
  const load = async ([path, digest]: [string, string]): Promise<[string, Response]> => {
    // Some hosts add to each page that they serve.
    const integrity = path.endsWith(".html") ? "" : digest;
    const response = await fetch(scope + path, { cache: "no-cache", integrity });
    if (!response.ok) throw new Error(`${path} could not be saved: its server answered ${response.status}.`);
    // A copy, since a response that was redirected may not answer a navigation.
    return [scope + path, new Response(await response.blob(), { headers: response.headers })];
  };
  const files = await Promise.all(Object.entries(FILES).map(load));
  const store = await caches.open(STORE);
  await Promise.all(files.map(([address, response]) => store.put(address, response)));
  await self.skipWaiting();
}

/** Deletes the caches of older builds, and takes control of the open pages. */
async function takeOver(): Promise<void> {
  const older = (await caches.keys()).filter((name) => name.startsWith(PREFIX) && name !== STORE);
  await Promise.all(older.map((name) => caches.delete(name)));
  await self.clients.claim();
}

/** The network's answer, unless it fails or has not all come in time. */
async function fetchInTime(request: Request): Promise<Response | undefined> {
  const signal = AbortSignal.timeout(NETWORK_TIMEOUT);
  try {
    const response = await fetch(request, { cache: "no-cache", signal });
    // A download can stall after its headers. The answer is a copy, which the signal cannot break off later.
    if (response.ok) return new Response(await response.blob(), { headers: response.headers });
    return response.status < 500 ? response : undefined;
  } catch {
    isHanging ||= signal.aborted;
    return undefined;
  }
}

async function answer(request: Request, path: string): Promise<Response> {
  if (request.mode === "navigate") isHanging = false;
  const build = new URL(request.url).searchParams.get("build");
  const fits = (build ?? BUILD) === BUILD;
  const saved = fits ? await caches.match(scope + path, { cacheName: STORE, ignoreVary: true }) : undefined;
  if (!saved) return fetch(request, { cache: "no-cache" });
  // A file that is asked for by its build never changes, and the server may by now have another build's in its place.
  if (build !== null || isHanging) return saved;
  return (await fetchInTime(request)) ?? saved;
}

self.addEventListener("install", (event) => event.waitUntil(save()));
self.addEventListener("activate", (event) => event.waitUntil(takeOver()));
self.addEventListener("fetch", (event) => {
  const { url, method } = event.request;
  const path = url.slice(scope.length).replace(/[?#].*/, "") || "index.html";
  if (method === "GET" && url.startsWith(scope) && Object.hasOwn(FILES, path)) {
    event.respondWith(answer(event.request, path));
  }
});
