// Decodes the files that users open. The browser does it, so the engine's modules hold no tables of encodings.

import type { Bytes } from "../engine/assets";

/** Old DOS tools end a file with Ctrl-Z, and some others pad it with zeros. */
const PADDING = new Set(["\x1a", "\0"]);

function isUtf8(contents: Bytes): boolean {
  try {
    new TextDecoder("utf-8", { fatal: true }).decode(contents);
    return true;
  } catch {
    return false;
  }
}

/**
 * The text of a file as the engine reads it, with no byte order mark and with `\n` at each line's end. A mark says what
 * the encoding is. A file without one is UTF-8 or else Windows-1252, as it is for the command (src/scene/text.rs).
 */
export async function textOf(contents: Bytes): Promise<string> {
  const reader = new FileReader();
  await new Promise((resolve, reject) => {
    reader.onload = resolve;
    reader.onerror = () => reject(reader.error);
    reader.readAsText(new Blob([contents]), isUtf8(contents) ? "utf-8" : "windows-1252");
  });
  const text = String(reader.result);
  let end = text.length;
  while (PADDING.has(text.charAt(end - 1))) end--;
  return text.slice(0, end).replace(/\r\n?/g, "\n");
}
