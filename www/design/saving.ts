// The files that an author's scene is saved as.

import { strToU8, zipSync } from "fflate";
import { type Designer, isCourseText } from "./designer";

const textOf = (designer: Designer): string => designer.history?.present.text ?? "";
const extensionOf = (text: string): string => (isCourseText(text) ? "scene" : "json");

/**
 * The author's text, with any mistake that it has. An OBJ file that was imported is written into a valid text, since
 * it would not be beside the saved file.
 */
export function textFileOf(designer: Designer): { file: Blob; extension: string } {
  const { engine } = designer.simulation;
  const { files } = designer.simulation.assets;
  const text = textOf(designer);
  const imported = (path: string): Uint8Array | undefined =>
    files.at(path)?.isImported ? files.meshAt(path) : undefined;
  const isRunning = text === designer.history?.present.scene;
  const whole = isRunning && engine ? engine.withMeshes(text, imported) : text;
  return { file: new Blob([whole], { type: "text/plain" }), extension: extensionOf(text) };
}

/** A ZIP file of the author's text, with each image and mesh where the text says that it is. */
export function archiveOf(designer: Designer): Blob {
  const text = textOf(designer);
  const files = designer.simulation.assets.files.held.map(({ path, contents }) => ({
    steps: path.split(/[/\\]/),
    contents,
  }));
  // A path that climbs out of the scene's folder must stay within the archive.
  const depth = Math.max(0, ...files.map(({ steps }) => steps.filter((step) => step === "..").length));
  const placed = (steps: string[]): string => {
    const folders: string[] = Array(depth).fill("scenes");
    for (const step of steps) {
      if (step === "..") folders.pop();
      else if (step !== "." && step !== "") folders.push(step.replaceAll(":", ""));
    }
    return folders.join("/");
  };
  const entries = [...files, { steps: [`scene.${extensionOf(text)}`], contents: strToU8(text) }];
  const archive = zipSync(Object.fromEntries(entries.map(({ steps, contents }) => [placed(steps), contents])));
  return new Blob([archive as Uint8Array<ArrayBuffer>], { type: "application/zip" });
}
