// What to paste into notes of each kind. Share offers these, and `cargo xtask generate` puts them in the manual.

import { scriptAt } from "./address";

export interface Embed {
  address: string;
  fragment: string;
  title: string;
  height: number;
}

const escapeHtml = (text: string): string =>
  text.replace(/[&<>"\n\r]/g, (character) => `&#${character.charCodeAt(0)};`);
const escapeMarkdown = (text: string): string => text.replace(/\s+/g, " ").replace(/[!-/:-@[-`{-~]/g, "\\$&");
/** The whole link. It needs no escaping in HTML, since a fragment's ampersands are safe before its keys. */
const link = ({ address, fragment }: Embed): string => `${new URL(address).href}#${fragment}`;

/** The markup of the element, with a link inside it that shows wherever the script does not run. */
const element = (embed: Embed): string =>
  `<kinelab-figure link="${embed.fragment}"><a href="${link(embed)}">Open the simulation: ${escapeHtml(embed.title)}</a></kinelab-figure>`;

export const SNIPPETS: Record<string, (embed: Embed) => string> = {
  // A frame that is loaded lazily prints blank until it has been scrolled to.
  "Frame (any HTML, Canvas, Moodle)": (embed) =>
    `<iframe src="${link(embed)}" title="${escapeHtml(embed.title)}"\n  width="100%" height="${embed.height}" style="border: 0" allow="fullscreen; clipboard-write"></iframe>`,
  "Element (own pages, reveal.js)": (embed) =>
    `<script type="module" src="${scriptAt(embed.address)}"></script>\n<div>${element(embed)}</div>`,
  // With embed-resources, Quarto fails on a module script tag that has a web address.
  Quarto: (embed) => `\`\`\`{=html}\n<script>import("${scriptAt(embed.address)}")</script>\n${element(embed)}\n\`\`\``,
  Jupyter: (embed) =>
    `from IPython.display import IFrame\nIFrame("${link(embed)}", width="100%", height=${embed.height}, extras=['allow="clipboard-write"'])`,
  "Markdown link": (embed) => `[${escapeMarkdown(embed.title)}](${link(embed)})`,
};
