// Gets the scene that a link or a file names, and the textures and meshes that the scene names.

import { type Bytes, fetchForeign, gallery, galleryScene, inlined, sceneAddress } from "../engine/assets";
import { type Core, loadEngine } from "../engine/loader";
import { keysOf } from "./fragment";

/** Finds a texture by the path that a material gives. */
export type TextureSource = (path: string) => Promise<Blob | undefined>;

export interface SceneFile {
  /** What messages call it. */
  name: string;
  contents: Bytes;
  textures: TextureSource;
}

/** Textures beside an address. A scene must not send the reader's browser to any other host. */
export function texturesBeside(base: string): TextureSource {
  return async (path) => {
    const address = new URL(path, base);
    if (address.origin !== new URL(base).origin) return undefined;
    return new Blob([await fetchForeign(address, (await loadEngine()).fileLimit())]);
  };
}

export function fromText(text: string, name: string): SceneFile {
  return { name, contents: new TextEncoder().encode(text), textures: texturesBeside(document.baseURI) };
}

export async function fromLink(fragment: string): Promise<SceneFile> {
  const keys = keysOf(fragment);
  const [name, source] = [keys.get("scene"), keys.get("src")];
  if (name !== null) {
    const contents = await galleryScene(name);
    if (contents) return { name, contents, textures: texturesBeside(sceneAddress(name).href) };
    const [engine, known] = await Promise.all([loadEngine(), gallery()]);
    throw new Error(engine.notInGallery(name, known.map((entry) => entry.name).join(" ")));
  }
  if (source !== null) {
    const contents = await fetchForeign(new URL(source), (await loadEngine()).fileLimit());
    return { name: source, contents, textures: texturesBeside(source) };
  }
  return { name: "link", contents: new Uint8Array(), textures: async () => undefined };
}

/** A fragment whose `src` is a whole address, so that it means the same wherever the link is opened. */
export function withAbsoluteSource(fragment: string): string {
  const source = keysOf(fragment).get("src");
  if (source === null) return fragment;
  try {
    const address = encodeURIComponent(new URL(source, document.baseURI).href);
    return fragment.replace(/(^|&)src=[^&]*/, (_, start) => `${start}src=${address}`);
  } catch {
    throw new Error(`"${source.slice(0, 200)}" is not an address. Write it as https://example.edu/orbit.json.`);
  }
}

/** The contents of each mesh's file, or nothing where it is not found. Meshes are found as textures are. */
export async function loadMeshes(
  paths: string[],
  source: TextureSource,
  limit: number,
): Promise<Map<string, Uint8Array | undefined>> {
  const meshes = new Map<string, Uint8Array | undefined>();
  for (const path of new Set(paths)) {
    const contents = await source(path)
      .then((file) => file?.slice(0, limit + 1).arrayBuffer())
      .catch(() => undefined);
    meshes.set(path, contents && new Uint8Array(contents));
  }
  return meshes;
}

/** A texture is scaled down to this many pixels a side. */
const LARGEST = 1024;

/** Hands a texture to the engine and returns its file, or else returns a warning. */
export async function loadTexture(
  core: () => Core | undefined,
  { material, path }: { material: number; path: string },
  source: TextureSource,
): Promise<Blob | string | undefined> {
  const file = await (inlined(`texture:${path}`)?.blob() ?? source(path)).catch(() => undefined);
  if (!file) return core()?.textureWarning(material, "was not found");
  const image = await createImageBitmap(file).catch(() => undefined);
  if (!image) return core()?.textureWarning(material, "is not an image that this browser can read");
  const [width, height] = [Math.min(image.width, LARGEST), Math.min(image.height, LARGEST)];
  const context = Object.assign(document.createElement("canvas"), { width, height }).getContext("2d");
  context?.drawImage(image, 0, 0, width, height);
  image.close();
  if (context)
    core()?.setTexture(path, width, height, new Uint8Array(context.getImageData(0, 0, width, height).data.buffer));
  return file;
}
