// Reads as much of a half-typed scene as it takes to say what could come at the caret.

import type { Json, Shape } from "../engine/readouts";
import { descend, type Found, fieldsOf, membersOf, starter } from "./declarations";

/** A list or a record that is open. Its `value` has the keys that it holds, with their values where those are text. */
interface Frame {
  value: Json;
  /** The key or the position that is being read. */
  step: string | number;
  expectsKey: boolean;
}

export interface Suggestion {
  label: string;
  help: string;
  /** What replaces the word at the caret. */
  text: string;
}

interface Reading {
  /** The word that the caret is in. */
  start: number;
  end: number;
  frames: Frame[];
  /** Where each item of the scene's lists begins, by its path. */
  starts: Map<string, number>;
  /** The ids in each of those lists. */
  ids: Map<string, string[]>;
}

const TOKENS = /\/\/.*|\/\*[\s\S]*?(?:\*\/|$)|"(?:[^"\\\n]|\\.)*"?|[\w.+-]+|[{}[\],:]/g;

export function read(text: string, caret: number): Reading {
  const reading: Reading = { start: caret, end: caret, frames: [], starts: new Map(), ids: new Map() };
  const stack: Frame[] = [];
  let isPast = false;
  for (const { 0: token, index } of text.matchAll(TOKENS)) {
    const [top, isWord] = [stack.at(-1), /^["\w.+-]/.test(token)];
    const hasCaret = index < caret && caret <= index + token.length && (isWord || token.startsWith("/"));
    if (!isPast && (hasCaret || index >= caret)) {
      isPast = true;
      reading.frames = token.startsWith("/") && hasCaret ? [] : stack.map((frame) => ({ ...frame }));
      if (hasCaret)
        [reading.start, reading.end] = [
          index,
          caret + (/^[\w.-]*"?/.exec(text.slice(caret, index + token.length))?.[0].length ?? 0),
        ];
      if (hasCaret && top?.expectsKey) continue;
    }
    const word = token.replace(/^"|"$/g, "");
    if (token === "{" || token === "[") {
      if (stack.length === 2) reading.starts.set(stack.map(({ step }) => step).join("."), index);
      stack.push(token === "{" ? { value: {}, step: "", expectsKey: true } : { value: [], step: 0, expectsKey: false });
    } else if (token === "}" || token === "]") stack.pop();
    else if (!top || token.startsWith("/")) continue;
    else if (token === ",")
      [top.step, top.expectsKey] = typeof top.step === "number" ? [top.step + 1, false] : ["", true];
    else if (token === ":") top.expectsKey = false;
    else if (typeof top.step === "string") {
      if (top.expectsKey) top.step = word;
      membersOf(top.value)[top.step] = word;
      const list = String(stack[0]?.step);
      if (!top.expectsKey && top.step === "id" && stack.length === 3)
        reading.ids.set(list, [...(reading.ids.get(list) ?? []).slice(-200), word]);
    }
  }
  if (!isPast) reading.frames = stack;
  return reading;
}

export function suggest(
  format: Shape,
  text: string,
  caret: number,
  quantities: string[],
): Reading & { suggestions: Suggestion[] } {
  const reading = read(text, caret);
  const { frames, ids, start, end } = reading;
  const [last, typed] = [frames.at(-1), text.slice(start, caret).replace('"', "").toLowerCase()];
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
      const keys = fieldsOf(shape, last.value).map((own) =>
        key(own.key, own.help, own.example ? JSON.parse(own.example) : (own.initial ?? starter(own.shape))),
      );
      const type = shape.kind === "family" ? [key("type", "What kind it is.", shape.types[0]?.name ?? "")] : [];
      return [...type, ...keys].filter(({ label }) => !(label in membersOf(last.value)));
    }
    if (shape.kind === "family" && last.step === "type") return shape.types.map(({ name }) => quoted(name));
    const found = descend({ ...holder, value: last.value }, last.step);
    const own = found?.shape.kind === "either" ? found.shape.plain : found?.shape;
    if (own?.kind === "choice") return own.choices.map((choice) => quoted(choice));
    if (own?.kind === "color") return own.named.map(([name]) => quoted(name));
    if (own?.kind === "flag") return ["true", "false"].map((label) => ({ label, help: "", text: label }));
    if (own?.kind === "text" && found?.field?.language === "quantities") return quantities.map((path) => quoted(path));
    return own?.kind === "text"
      ? (found?.field?.names ?? []).flatMap((list) => ids.get(list) ?? []).map((id) => quoted(id))
      : [];
  };
  const fitting = all().filter(({ label }) => label.toLowerCase().includes(typed));
  const isLeading = ({ label }: Suggestion): number => Number(label.toLowerCase().startsWith(typed));
  return { ...reading, suggestions: fitting.sort((a, b) => isLeading(b) - isLeading(a)) };
}
