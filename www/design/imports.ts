// An author's own files: an image for a material, and an OBJ file for a mesh.

import { loadEngine } from "../engine/loader";
import { contentsOf } from "../figure/sources";
import { button, filePicker } from "../ui/dom";
import { iconButton } from "../ui/icons";
import { itemsOf, type Members, type Path } from "./declarations";
import type { Designer } from "./designer";

/** What an OBJ file gives a mesh. */
const GEOMETRY = ["file", "vertices", "faces", "uv"];

/** Makes a material of an image file, and names it at a path. */
export function imagePicker(designer: Designer, path: Path): HTMLElement[] {
  const take = ([file]: File[]): void => {
    if (!file) return;
    designer.simulation.textures.offer(file.name, file);
    designer.edit((scene) => {
      const material = scene.add("materials", undefined);
      scene.set(["materials", material.index, "texture"], file.name);
      scene.set(path, scene.nameOf(material));
    });
  };
  return filePicker((ask) => iconButton("image", "Use an image of your own", ask), { accept: "image/*" }, take);
}

/** The engine reads an OBJ file as it opens a scene, so this opens one that holds nothing else. */
async function readMesh(file: File): Promise<Members> {
  const engine = await loadEngine();
  const contents = await contentsOf(file);
  const scene = JSON.stringify({ version: 1, decorations: [{ type: "mesh", file: file.name }] });
  const reader = new engine.Figure();
  try {
    reader.offerMesh(file.name, contents);
    reader.load("", new TextEncoder().encode(scene), file.name);
    return itemsOf(JSON.parse(reader.source()), "decorations")[0] ?? {};
  } finally {
    reader.free();
  }
}

/** Gives the mesh at a path the triangles of an OBJ file. */
export function meshPicker(designer: Designer, path: Path): HTMLElement[] {
  const take = async ([file]: File[]): Promise<void> => {
    if (!file) return;
    const [before, mesh] = [designer.history?.present, await readMesh(file)];
    // After another edit, the path may lead to something else.
    if (designer.history?.present !== before) return;
    designer.edit((scene) => {
      for (const key of GEOMETRY) scene.set([...path, key], mesh[key]);
    });
  };
  return filePicker(
    (ask) => button({ class: "plain" }, ask, "Import an OBJ file"),
    { accept: ".obj" },
    (files) => take(files).catch((error: unknown) => designer.simulation.report(error)),
  );
}
