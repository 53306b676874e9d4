// The files that a user picks or drops: scenes, and the images and meshes that they may need.

import { loadEngine } from "../engine/loader";
import { contentsOf, type SceneFile } from "./sources";

/** A dropped folder is read no further than this many files. */
const MOST = 2000;

const baseName = (path: string): string => path.slice(path.lastIndexOf("/") + 1).toLowerCase();
const isAsset = (path: string): boolean => /\.(png|jpe?g|webp|gif|bmp|obj|mtl)$/i.test(path);

/** Everything given so far, by its path. Images can come before or after the scene that uses them. */
export class FilePool {
  private readonly files = new Map<string, File>();

  /** Returns the paths of the scenes among the files. A file given by itself is tried whatever its name. */
  add(files: Map<string, File>): string[] {
    for (const [path, file] of files) this.files.set(path, file);
    const others = [...files.keys()].filter((path) => !isAsset(path)).sort();
    const scenes = others.filter((path) => /\.(jsonc?|scene|xml)$/i.test(path));
    return scenes.length > 0 || files.size > 1 ? scenes : others;
  }

  async scene(path: string): Promise<SceneFile> {
    // A failure of the engine is not the file's.
    await loadEngine();
    const unreadable = (): never => {
      throw new Error(`${path} could not be read. If it has changed since it was chosen, choose it again.`);
    };
    const contents = await contentsOf(this.files.get(path) ?? unreadable()).catch(unreadable);
    return { name: path, contents, textures: async (texture) => this.image(texture, path) };
  }

  /** The image where the scene says it is, or else any of that name, since loose files have no folders. */
  image(texture: string, scene = ""): File | undefined {
    const parts = scene.split("/").slice(0, -1);
    for (const part of texture.split("/")) {
      if (part === "..") parts.pop();
      else if (part !== ".") parts.push(part);
    }
    const namesake = [...this.files].reverse().find(([path]) => baseName(path) === baseName(texture));
    return this.files.get(parts.join("/")) ?? namesake?.[1];
  }
}

export function pickedFiles(list: Iterable<File>): Map<string, File> {
  return new Map([...list].map((file) => [file.webkitRelativePath || file.name, file]));
}

export async function droppedFiles(transfer: DataTransfer): Promise<Map<string, File>> {
  // The transfer is emptied as soon as the event is over, so all of it is taken before anything is awaited.
  const entries = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (!entries.some((entry) => entry.isDirectory)) return pickedFiles(transfer.files);
  const files = new Map<string, File>();
  for (let entry = entries.shift(); entry && files.size < MOST; entry = entries.shift()) {
    if (entry.name.startsWith(".")) continue;
    if (entry.isFile) {
      const found = entry as FileSystemFileEntry;
      files.set(entry.fullPath.slice(1), await new Promise((resolve, reject) => found.file(resolve, reject)));
      continue;
    }
    const reader = (entry as FileSystemDirectoryEntry).createReader();
    const more = (): Promise<FileSystemEntry[]> =>
      new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    for (let batch = await more(); batch.length > 0; batch = await more()) entries.push(...batch);
  }
  return files;
}
