// The images and meshes that one scene names. Each is held in memory once it has been read, so that a draft can keep it.

import { type Bytes, inlined } from "../engine/assets";
import { contentsOf, type FileSource } from "./sources";

export interface HeldFile {
  path: string;
  contents: Bytes;
  /** Whether an author imported the file in design mode, so that it does not lie beside the scene's file. */
  isImported: boolean;
}

/** The most bytes that an image or a mesh may have. */
const MOST_BYTES = 64 << 20;

async function bytesOf(file: Blob, name: string): Promise<Bytes> {
  if (file.size > MOST_BYTES) throw new Error(`${name} is larger than the limit of ${MOST_BYTES >> 20} MiB.`);
  return new Uint8Array(await file.arrayBuffer());
}

const areEqual = (a: Bytes, b: Bytes): boolean => a.length === b.length && a.every((byte, index) => byte === b[index]);

export class SceneFiles {
  /** The number of times that a file has been found or decoded. */
  revision = 0;
  private readonly files: Map<string, HeldFile>;
  /** The search for each path that has been asked for, so that none is fetched twice. */
  private readonly searches = new Map<string, Promise<void>>();
  private readonly decoded = new WeakMap<HeldFile, Bytes>();

  constructor(
    private readonly source: FileSource = async () => undefined,
    held: HeldFile[] = [],
  ) {
    this.files = new Map(held.map((file) => [file.path, file]));
  }

  get held(): HeldFile[] {
    return [...this.files.values()];
  }

  /** The file at a path, if it is held already. */
  at(path: string): HeldFile | undefined {
    return this.files.get(path);
  }

  private wasSought(path: string): boolean {
    return this.files.has(path) || this.searches.has(path);
  }

  /** The contents of the file at a path, which is looked for if it is not held. */
  async find(path: string): Promise<Bytes | undefined> {
    const search = async (): Promise<void> => {
      const file = await (inlined(`texture:${path}`)?.blob() ?? this.source(path));
      if (file && !this.files.has(path)) await this.put(path, file);
    };
    if (!this.wasSought(path))
      this.searches.set(
        path,
        search().catch(() => undefined),
      );
    await this.searches.get(path);
    return this.at(path)?.contents;
  }

  /** The text of an OBJ file in UTF-8, if `findMesh` has found it. */
  meshAt(path: string): Bytes | undefined {
    const file = this.at(path);
    return file && this.decoded.get(file);
  }

  /** Looks for an OBJ file, and returns its text in UTF-8. */
  async findMesh(path: string): Promise<Bytes | undefined> {
    await this.find(path);
    const file = this.at(path);
    if (file && !this.decoded.has(file)) {
      this.decoded.set(file, await contentsOf(new Blob([file.contents])));
      this.revision++;
    }
    return this.meshAt(path);
  }

  /** Holds a file at a path, in place of any that is there. */
  async put(path: string, file: Blob): Promise<void> {
    this.files.set(path, { path, contents: await bytesOf(file, path), isImported: false });
    this.revision++;
  }

  /** Holds an author's file, and returns its path: the file's name, with a number if that name is taken or `reserved`. */
  async import(file: File, reserved: string[]): Promise<string> {
    const contents = await bytesOf(file, file.name);
    for (let number = 1; ; number++) {
      const path = number === 1 ? file.name : file.name.replace(/(\.[^.]*)?$/, `-${number}$1`);
      if (reserved.includes(path)) continue;
      const there = this.at(path);
      if (!there) this.files.set(path, { path, contents, isImported: true });
      if (!there || areEqual(there.contents, contents)) return path;
    }
  }

  /** Lets go of a file that turned out to be of no use. */
  forget(path: string): void {
    this.files.delete(path);
  }
}
