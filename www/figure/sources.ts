// Gets the scene that a link or a file names, and says where its textures and meshes are.

import { type Bytes, fetchForeign, gallery, galleryScene, sceneAddress } from "../engine/assets";
import { loadEngine } from "../engine/loader";
import { keysOf } from "./fragment";
import type { HeldFile } from "./scene-files";
import { textOf } from "./text";

/** Finds an image or a mesh by the path that a scene gives. */
export type FileSource = (path: string) => Promise<Blob | undefined>;

export interface SceneFile {
  /** The name by which messages refer to the file. */
  name: string;
  /** The text, in UTF-8. */
  contents: Bytes;
  source: FileSource;
  /** The images and meshes that a draft has kept, which come before any that `source` finds. */
  held?: HeldFile[];
  /** A warning for the reader about where the file came from. */
  warning?: string;
}

/** A text file in UTF-8, as the engine takes it. Of a file past the limit, only enough is read for the engine to refuse it. */
export async function contentsOf(file: Blob): Promise<Bytes> {
  const limit = (await loadEngine()).fileLimit();
  const bytes = new Uint8Array(await file.slice(0, limit + 1).arrayBuffer());
  return bytes.length > limit ? bytes : new TextEncoder().encode(await textOf(bytes));
}

/** The files beside an address. A scene must not send the reader's browser to any other host. */
function filesBeside(base: string): FileSource {
  return async (path) => {
    const address = new URL(path, base);
    if (address.origin !== new URL(base).origin) return undefined;
    return new Blob([await fetchForeign(address, (await loadEngine()).fileLimit())]);
  };
}

export function fromText(text: string, name: string): SceneFile {
  return { name, contents: new TextEncoder().encode(text), source: filesBeside(document.baseURI) };
}

export async function fromLink(fragment: string): Promise<SceneFile> {
  const keys = keysOf(fragment);
  const name = keys.get("scene");
  const source = keys.get("src");
  if (name !== null) {
    const contents = await galleryScene(name);
    if (contents) return { name, contents, source: filesBeside(sceneAddress(name).href) };
    const [engine, known] = await Promise.all([loadEngine(), gallery()]);
    throw new Error(engine.notInGallery(name, known.map((entry) => entry.name).join(" ")));
  }
  if (source !== null) {
    const fetched = await fetchForeign(new URL(source), (await loadEngine()).fileLimit());
    return { name: source, contents: await contentsOf(new Blob([fetched])), source: filesBeside(source) };
  }
  return { name: "link", contents: new Uint8Array(), source: async () => undefined };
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
