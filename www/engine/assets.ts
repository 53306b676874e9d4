// The one resolver for all that is loaded late. An exported file has its assets inside it, and those come first.

export type Bytes = Uint8Array<ArrayBuffer>;

export interface GalleryEntry {
  name: string;
  topic: string;
  title: string;
  description: string;
}

// Bundlers find the files that they must copy by this exact form of `new URL`, so each is spelled out.
const addresses = {
  "kinelab-webgpu.wasm": (): URL => new URL("./kinelab-webgpu.wasm", import.meta.url),
  "kinelab-webgl.wasm": (): URL => new URL("./kinelab-webgl.wasm", import.meta.url),
  "kinelab-importer.wasm": (): URL => new URL("./kinelab-importer.wasm", import.meta.url),
  "gallery.json": (): URL => new URL("./gallery.json", import.meta.url),
};
export type Asset = keyof typeof addresses;

/** The folder that the script came from. */
export const siteAddress = (): string => import.meta.url.replace(/[^/]*([?#].*)?$/, "");

/** Vite's development server moves the script out of its package, and leaves the other files there. */
const leftBehind = (path: string): URL | undefined =>
  siteAddress().endsWith("/node_modules/.vite/deps/") ? new URL(`${siteAddress()}../../kinelab/${path}`) : undefined;

export const sceneAddress = (name: string): URL =>
  leftBehind(`scenes/${name}.json`) ?? new URL(`./scenes/${name}.json`, import.meta.url);
export const thumbnailAddress = (name: string): URL =>
  leftBehind(`scenes/thumbnails/${name}.webp`) ?? new URL(`./scenes/thumbnails/${name}.webp`, import.meta.url);

const inlineScript = (): Element | null => document.querySelector("script[data-kinelab-script]");

/** Whether this page is a single exported file, which has no gallery. */
export const isExported = (): boolean => inlineScript() !== null;

export function inlined(name: string): Response | undefined {
  const holders = [...document.querySelectorAll<HTMLElement>("script[data-kinelab-asset]")];
  const text = holders.find((holder) => holder.dataset.kinelabAsset === name)?.textContent;
  if (!text) return undefined;
  const packed = new Blob([Uint8Array.from(atob(text), (character) => character.charCodeAt(0))]);
  return new Response(packed.stream().pipeThrough(new DecompressionStream("deflate")));
}

async function fetchOwn(address: URL | string): Promise<Response> {
  const response = await fetch(address).catch(() => undefined);
  if (response?.ok) return response;
  const cause = response ? `its server answered ${response.status}` : "there was no answer that this page may read";
  throw new Error(`Kinelab could not load ${address}: ${cause}. Check the connection, and reload the page.`);
}

export async function asset(name: Asset): Promise<Response> {
  const address = (): URL => {
    const own = leftBehind(name) ?? addresses[name]();
    // No cache may answer with another build's, which would not fit this script.
    if (own.protocol.startsWith("http")) own.searchParams.set("build", BUILD);
    return own;
  };
  return inlined(name) ?? fetchOwn(address());
}

/** This script's own text. */
export const script = async (): Promise<string> =>
  inlineScript()?.textContent ?? (await fetchOwn(import.meta.url)).text();

/** Loads at the first call, and keeps the result. A failure may be the network's, so the next call tries again. */
export function once<T>(load: () => Promise<T>): () => Promise<T> {
  let loading: Promise<T> | undefined;
  return () => {
    loading ??= load();
    loading.catch(() => {
      loading = undefined;
    });
    return loading;
  };
}

export const gallery = once<GalleryEntry[]>(async () => (isExported() ? [] : (await asset("gallery.json")).json()));

/** A gallery scene's file, unless there is none of that name. */
export async function galleryScene(name: string): Promise<Bytes | undefined> {
  if (isExported() || !/^[a-z0-9-]+$/.test(name)) return undefined;
  const response = await fetch(sceneAddress(name)).catch(() => undefined);
  if (!response) throw new Error(`The scene "${name}" could not be fetched. Check the connection, and try again.`);
  // Some servers answer every unknown address with their front page.
  const isScene = response.ok && !response.headers.get("content-type")?.includes("html");
  return isScene ? new Uint8Array(await response.arrayBuffer()) : undefined;
}

/** Fetches what a link names, without cookies, and reads no more than just past `limit` bytes of it. */
export async function fetchForeign(address: URL, limit: number): Promise<Bytes> {
  const fail = (cause: string): Error => new Error(`${address.href.slice(0, 200)} could not be opened: ${cause}`);
  if (!/^https?:$/.test(address.protocol)) throw fail("only http and https addresses can be.");
  const options: RequestInit = {
    credentials: "omit",
    referrerPolicy: "no-referrer",
    signal: AbortSignal.timeout(30_000),
  };
  const response = await fetch(address, options).catch(() => {
    throw fail(
      address.origin === window.origin
        ? "its server did not answer. Check the connection."
        : "its server did not answer, or does not let other sites read it. It must send the header Access-Control-Allow-Origin: *.",
    );
  });
  if (!response.ok)
    throw fail(`its server answered ${response.status}. Check the address, and that the file is public.`);
  const [chunks, reader] = [[] as Bytes[], response.body?.getReader()];
  for (let size = 0; reader && size <= limit; ) {
    const { value } = await reader.read().catch(() => Promise.reject(fail("the download broke off. Try again.")));
    if (!value) break;
    chunks.push(value);
    size += value.length;
  }
  await reader?.cancel();
  const bytes = new Uint8Array(await new Blob(chunks).arrayBuffer());
  if (/^\s*<(!doctype html|html)/i.test(new TextDecoder().decode(bytes.subarray(0, 200)))) {
    throw fail("it is a web page. Use the address of the raw file.");
  }
  return bytes;
}
