// What to paste into notes of each kind.

import { scriptAt } from "./address";

export interface Embed {
  address: string;
  fragment: string;
  title: string;
  height: number;
}

const escapeHtml = (text: string): string => text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
const escapeMarkdown = (text: string): string => text.replace(/\s+/g, " ").replace(/[!-/:-@[-`{-~]/g, "\\$&");
/** A fragment has nothing in it that needs escaping but its ampersands, which are safe before its keys. */
const link = ({ address, fragment }: Embed): string => `${new URL(address).href}#${fragment}`;

export const SNIPPETS: Record<string, (embed: Embed) => string> = {
  "Frame (any HTML, Canvas, Moodle)": (embed) =>
    `<iframe src="${link(embed)}" title="${escapeHtml(embed.title)}" width="100%" height="${embed.height}" style="border: 0" loading="lazy" allow="fullscreen"></iframe>`,
  "Element (own pages, reveal.js, Quarto)": ({ address, fragment }) =>
    `<script type="module" src="${scriptAt(address)}"></script>\n<kinelab-figure link="${fragment}"></kinelab-figure>`,
  Jupyter: (embed) =>
    `from IPython.display import IFrame\nIFrame("${link(embed)}", width="100%", height=${embed.height})`,
  "Markdown link": (embed) => `[${escapeMarkdown(embed.title)}](${link(embed)})`,
};
