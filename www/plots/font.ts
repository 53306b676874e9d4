// How wide a chart's words are, and how they are broken to fit.

export const FONT_FAMILY = "system-ui, sans-serif";

/** A canvas context that is used only to measure text. */
let ruler: CanvasRenderingContext2D | null | undefined;

/** One size and weight of the charts' font. */
export class Font {
  constructor(
    readonly size: number,
    readonly weight = 400,
  ) {}

  /** The width of a text in pixels. The page's digits are all as wide as a zero. */
  width(text: string): number {
    ruler ??= document.createElement("canvas").getContext("2d");
    if (!ruler) return this.size * text.length;
    ruler.font = `${this.weight} ${this.size}px ${FONT_FAMILY}`;
    return ruler.measureText(text.replace(/\d/g, "0")).width;
  }

  widest(texts: string[]): number {
    return Math.max(0, ...texts.map((text) => this.width(text)));
  }

  /** The text if it fits, or else its two ends around an ellipsis. The end is kept since it often has a unit or a step. */
  shorten(text: string, width: number): string {
    if (this.width(text) <= width) return text;
    const letters = [...text];
    const cut = (kept: number): string =>
      `${letters.slice(0, Math.ceil(kept / 2)).join("")}…${letters.slice(letters.length - Math.floor(kept / 2)).join("")}`;
    // No letter is narrower than a fifth of the font's size.
    let kept = Math.min(letters.length - 1, Math.floor((5 * width) / this.size));
    while (kept > 0 && this.width(cut(kept)) > width) kept--;
    return cut(Math.max(kept, 0));
  }

  /** The text broken at its spaces into at most `most` lines. What is still too long is shortened. */
  wrap(text: string, width: number, most: number): string[] {
    const [first = "", ...words] = text.split(" ");
    const lines: string[] = [];
    let line = first;
    for (const word of words) {
      if (lines.length + 1 < most && this.width(`${line} ${word}`) > width) {
        lines.push(line);
        line = word;
      } else line += ` ${word}`;
    }
    return [...lines, line].map((each) => this.shorten(each, width));
  }
}
