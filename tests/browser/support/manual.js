// What the manual tells its readers to type.

import { readdirSync, readFileSync } from "node:fs";

const pages = ["README.md", ...readdirSync("docs").map((name) => `docs/${name}`)].filter((name) =>
  name.endsWith(".md"),
);
const manual = pages.map((page) => readFileSync(page, "utf8")).join("\n");
const BLOCK = /^(`{3,})(\w*)\n([\s\S]*?)^\1$/gm;

export const BLOCKS = [...manual.matchAll(BLOCK)].map(([, , language, text]) => ({ language, text }));

/** Each piece of code in a sentence, and each line for a shell. */
export const QUOTES = [
  ...new Set([
    ...[...manual.replace(BLOCK, "").matchAll(/`([^`\n]+)`/g)].map(([, code]) => code),
    ...BLOCKS.filter(({ language }) => language === "sh")
      .flatMap(({ text }) => text.trim().split("\n"))
      .map((line) => line.replace(/ +#.*/, "")),
  ]),
];

/** The only one of the manual's pieces of code that starts with these words. */
export function quoted(start) {
  const found = QUOTES.filter((code) => code.startsWith(start));
  if (found.length !== 1) throw new Error(`The manual has ${found.length} of "${start}": ${found.join("; ")}`);
  return found[0];
}
