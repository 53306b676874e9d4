// Gets the scene that a link or a file names, and says where its textures and meshes are.

import { type Bytes, fetchForeign, gallery, galleryScene, sceneAddress } from "../engine/assets";
import { loadEngine } from "../engine/loader";
import { keysOf } from "./fragment";
import { textOf } from "./text";

/** Finds a texture by the path that a material gives. */
export type TextureSource = (path: string) => Promise<Blob | undefined>;

export interface SceneFile {
  /** What messages call it. */
  name: string;
  /** The text, in UTF-8. */
  contents: Bytes;
  textures: TextureSource;
  /** What to tell the reader about where it came from. */
  warning?: string;
}

/** A text file in UTF-8, as the engine takes it. Of a file past the limit, only enough is read for the engine to refuse it. */
export async function contentsOf(file: Blob): Promise<Bytes> {
  const limit = (await loadEngine()).fileLimit();
  const bytes = new Uint8Array(await file.slice(0, limit + 1).arrayBuffer());
  return bytes.length > limit ? bytes : new TextEncoder().encode(await textOf(bytes));
}

/** Textures beside an address. A scene must not send the reader's browser to any other host. */
function texturesBeside(base: string): TextureSource {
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
    const fetched = await fetchForeign(new URL(source), (await loadEngine()).fileLimit());
    return { name: source, contents: await contentsOf(new Blob([fetched])), textures: texturesBeside(source) };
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
export async function loadMeshes(paths: string[], source: TextureSource): Promise<Map<string, Uint8Array | undefined>> {
  const meshes = new Map<string, Uint8Array | undefined>();
  for (const path of new Set(paths)) {
    const contents = await source(path)
      .then((file) => file && contentsOf(file))
      .catch(() => undefined);
    meshes.set(path, contents);
  }
  return meshes;
}
