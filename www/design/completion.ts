// Reads as much of a half-typed scene as it takes to say what could come at the caret.

import type { Json, Shape } from "../engine/readouts";
import { descend, type Found, fieldsOf, membersOf, starter } from "./declarations";

/** A list or a record whose bracket is open. Its `value` has the keys read so far, with their values where those are text. */
interface Frame {
  value: Json;
  /** The key or the position that is being read. */
  step: string | number;
  expectsKey: boolean;
}

export interface Suggestion {
  label: string;
  help: string;
  /** The text that replaces the word at the caret. */
  text: string;
}

/** What a scan of a scene's text has found. */
interface Scan {
  /** The offset of the start of the word that the caret is in. */
  start: number;
  /** The offset of the end of the word that the caret is in. */
  end: number;
  /** The lists and records around the caret, the outermost first. */
  frames: Frame[];
  /** The offset at which each item of the scene's lists begins, by the item's path. */
  starts: Map<string, number>;
  /** The ids in each of the scene's lists, by the list's key. */
  ids: Map<string, string[]>;
}

const TOKENS = /\/\/.*|\/\*[\s\S]*?(?:\*\/|$)|"(?:[^"\\\n]|\\.)*"?|[\w.+-]+|[{}[\],:]/g;

/** Scans a scene's text, which may be incomplete, for the context of the caret. */
export function read(text: string, caret: number): Scan {
  const scanned: Scan = { start: caret, end: caret, frames: [], starts: new Map(), ids: new Map() };
  const stack: Frame[] = [];
  let isPast = false;
  for (const { 0: token, index } of text.matchAll(TOKENS)) {
    const top = stack.at(-1);
    const isWord = /^["\w.+-]/.test(token);
    const hasCaret = index < caret && caret <= index + token.length && (isWord || token.startsWith("/"));
    if (!isPast && (hasCaret || index >= caret)) {
      isPast = true;
      scanned.frames = token.startsWith("/") && hasCaret ? [] : stack.map((frame) => ({ ...frame }));
      if (hasCaret) {
        scanned.start = index;
        scanned.end = caret + (/^[\w.-]*"?/.exec(text.slice(caret, index + token.length))?.[0].length ?? 0);
      }
      if (hasCaret && top?.expectsKey) continue;
    }
    const word = token.replace(/^"|"$/g, "");
    if (token === "{" || token === "[") {
      if (stack.length === 2) scanned.starts.set(stack.map(({ step }) => step).join("."), index);
      stack.push(token === "{" ? { value: {}, step: "", expectsKey: true } : { value: [], step: 0, expectsKey: false });
    } else if (token === "}" || token === "]") stack.pop();
    else if (!top || token.startsWith("/")) continue;
    else if (token === ",") {
      top.expectsKey = typeof top.step !== "number";
      top.step = typeof top.step === "number" ? top.step + 1 : "";
    } else if (token === ":") top.expectsKey = false;
    else if (typeof top.step === "string") {
      if (top.expectsKey) top.step = word;
      membersOf(top.value)[top.step] = word;
      const list = String(stack[0]?.step);
      if (!top.expectsKey && top.step === "id" && stack.length === 3)
        scanned.ids.set(list, [...(scanned.ids.get(list) ?? []).slice(-200), word]);
    }
  }
  if (!isPast) scanned.frames = stack;
  return scanned;
}

/** The keys or the values that could come at the caret. Those that begin with what was typed come first. */
export function suggest(
  format: Shape,
  text: string,
  caret: number,
  quantities: string[],
): Scan & { suggestions: Suggestion[] } {
  const scanned = read(text, caret);
  const { frames, ids, start, end } = scanned;
  const last = frames.at(-1);
  const typed = text.slice(start, caret).replace('"', "").toLowerCase();
  let holder: Found | undefined = { shape: format, value: null, isWritten: true };
  for (const { value, step } of frames.slice(0, -1)) holder = holder && descend({ ...holder, value }, step);
  const quoted = (label: string, help = ""): Suggestion => ({ label, help, text: JSON.stringify(label) });
  const all = (): Suggestion[] => {
    if (!holder || !last) return [];
    const { shape } = holder;
    if (last.expectsKey) {
      const hasValue = /^\s*:/.test(text.slice(end));
      const key = (label: string, help: string, value: Json): Suggestion => ({
        ...quoted(label, help.replaceAll("`", "")),
        ...(!hasValue && { text: `"${label}": ${JSON.stringify(value).replaceAll(",", ", ")}` }),
      });
      const keys = fieldsOf(shape, last.value).map((field) =>
        key(field.key, field.help, field.example ? JSON.parse(field.example) : (field.initial ?? starter(field.shape))),
      );
      const type = shape.kind === "family" ? [key("type", "What kind it is.", shape.types[0]?.name ?? "")] : [];
      return [...type, ...keys].filter(({ label }) => !(label in membersOf(last.value)));
    }
    if (shape.kind === "family" && last.step === "type") return shape.types.map(({ name }) => quoted(name));
    const found = descend({ ...holder, value: last.value }, last.step);
    const expected = found?.shape.kind === "either" ? found.shape.plain : found?.shape;
    if (expected?.kind === "choice") return expected.choices.map((choice) => quoted(choice));
    if (expected?.kind === "color") return expected.named.map(([name]) => quoted(name));
    if (expected?.kind === "flag") return ["true", "false"].map((label) => ({ label, help: "", text: label }));
    if (expected?.kind === "text" && found?.field?.language === "quantities")
      return quantities.map((path) => quoted(path));
    return expected?.kind === "text"
      ? (found?.field?.names ?? []).flatMap((list) => ids.get(list) ?? []).map((id) => quoted(id))
      : [];
  };
  const fitting = all().filter(({ label }) => label.toLowerCase().includes(typed));
  const isLeading = ({ label }: Suggestion): number => Number(label.toLowerCase().startsWith(typed));
  return { ...scanned, suggestions: fitting.sort((a, b) => isLeading(b) - isLeading(a)) };
}
