// The service worker, which keeps one whole build of the site for when there is no network.
// The network is always asked first, so nothing is stale while there is one.

export {};

declare const self: ServiceWorkerGlobalScope;
/** Each file's path and digest, a name for that list, and the stamp that the script puts on what it loads late. */
declare const FILES: Record<string, string>;
declare const RELEASE: string;
declare const BUILD: string;

const { scope } = self.registration;
/** One origin may have several sites, in different folders. */
const PREFIX = `kinelab ${scope} `;
const STORE = PREFIX + RELEASE;

/** If a file is missing or is another build's, as while a site is being uploaded, none is kept and the last build stays. */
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

async function takeOver(): Promise<void> {
  const older = (await caches.keys()).filter((name) => name.startsWith(PREFIX) && name !== STORE);
  await Promise.all(older.map((name) => caches.delete(name)));
  await self.clients.claim();
}

async function answer(request: Request, path: string): Promise<Response> {
  const fresh = await fetch(request, { cache: "no-cache" }).catch(() => undefined);
  if (fresh && fresh.status < 500) return fresh;
  const fits = (new URL(request.url).searchParams.get("build") ?? BUILD) === BUILD;
  const saved = fits ? await caches.match(scope + path, { cacheName: STORE, ignoreVary: true }) : undefined;
  return saved ?? fresh ?? Response.error();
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
