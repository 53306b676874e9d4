// The images that one scene's materials name.

import type { Core } from "../engine/loader";
import type { About } from "../engine/readouts";
import type { SceneFiles } from "./scene-files";

/** The most pixels along a side of a texture. A larger image is scaled down. */
const LONGEST_SIDE = 1024;

/** Hands a texture to the engine and returns its file, or else returns a warning. */
async function loadTexture(
  core: () => Core | undefined,
  { material, path }: { material: number; path: string },
  files: SceneFiles,
): Promise<Blob | string | undefined> {
  const contents = await files.find(path);
  const file = contents && new Blob([contents]);
  if (!file) return core()?.textureWarning(material, "was not found");
  const image = await createImageBitmap(file).catch(() => undefined);
  if (!image) return core()?.textureWarning(material, "is not an image that this browser can read");
  const [width, height] = [Math.min(image.width, LONGEST_SIDE), Math.min(image.height, LONGEST_SIDE)];
  const context = Object.assign(document.createElement("canvas"), { width, height }).getContext("2d");
  context?.drawImage(image, 0, 0, width, height);
  image.close();
  if (context)
    core()?.setTexture(path, width, height, new Uint8Array(context.getImageData(0, 0, width, height).data.buffer));
  return file;
}

export class Textures {
  /** The file of each texture that was found, by its path. */
  readonly files = new Map<string, Blob>();
  warnings: string[] = [];

  /** Loads the `named` textures that are still missing. `core` returns undefined once the scene is gone. */
  async find(named: About["textures"], core: () => Core | undefined, files: SceneFiles): Promise<void> {
    const warnings: string[] = [];
    for (const texture of named.filter(({ path }) => !this.files.has(path))) {
      const outcome = this.files.get(texture.path) ?? (await loadTexture(core, texture, files));
      if (!core()) return;
      if (typeof outcome === "string") warnings.push(outcome);
      else if (outcome) this.files.set(texture.path, outcome);
    }
    this.warnings = warnings;
  }
}
