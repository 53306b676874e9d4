// The scene that is written inside a figure's element.

const SCENE = 'script[type="application/json"]';

export const NO_SCENE =
  'This figure has no scene. Name one with scene, src or link, or write one in a <script type="application/json"> inside ' +
  "the element. In Markdown, put a <div> around the element, and do not indent what is in it.";

/** Markdown wraps a lone opening tag in a paragraph, whose end closes the element too. The script is then just after that. */
function movedByMarkdown(figure: Element): Element | undefined {
  const paragraph = figure.parentElement;
  if (paragraph?.localName !== "p" || paragraph.lastChild !== figure) return undefined;
  return paragraph.nextElementSibling?.matches(SCENE) ? paragraph.nextElementSibling : undefined;
}

export const hasInlineScene = (figure: Element): boolean => figure.querySelector(SCENE) !== null;

/** The text of a figure's own scene, if it has one. */
export async function inlineScene(figure: Element): Promise<string | undefined> {
  if (document.readyState === "loading") {
    await new Promise((resolve) => document.addEventListener("DOMContentLoaded", resolve, { once: true }));
  }
  return (figure.querySelector(SCENE) ?? movedByMarkdown(figure))?.textContent ?? undefined;
}
