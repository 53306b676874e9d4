// Writes Share's snippets into the manual, each in the block of code after a comment `<!-- Share: KIND -->`.

import { readFileSync, writeFileSync } from "node:fs";
import { buildSync } from "esbuild";

export const MANUAL = "docs/embedding.md";

const EXAMPLE = {
  address: "https://example.edu/kinelab/",
  fragment: "scene=spring&ui=figure",
  title: "Mass on a spring",
  height: 460,
};
const MARKED_BLOCK = /^(<!-- Share: (.+) -->\n(`{3,})\w*\n)[\s\S]*?^\3$/gm;

/** The manual's text, with each marked block as Share would write it for the example. */
export async function withSnippets(manual) {
  const options = { entryPoints: ["www/share/snippets.ts"], bundle: true, format: "esm", write: false };
  const [{ text }] = buildSync(options).outputFiles;
  const { SNIPPETS } = await import(`data:text/javascript,${encodeURIComponent(text)}`);
  const marked = [...manual.matchAll(MARKED_BLOCK)].map(([, , kind]) => kind).sort();
  const offered = Object.keys(SNIPPETS).sort();
  if (String(marked) !== String(offered)) {
    throw new Error(
      `${MANUAL} must mark one block for each of: ${offered.join("; ")}. It marks: ${marked.join("; ")}.`,
    );
  }
  return manual.replace(MARKED_BLOCK, (_, opening, kind, fence) => `${opening}${SNIPPETS[kind](EXAMPLE)}\n${fence}`);
}

if (process.argv[1]?.endsWith("snippets.js")) writeFileSync(MANUAL, await withSnippets(readFileSync(MANUAL, "utf8")));
