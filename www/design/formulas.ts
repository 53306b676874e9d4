// Changes to the text of a formula, which leave the rest of it as it was typed.

import type { Token } from "../engine/readouts";

/** The engine's own reading of a formula. It gives no tokens for text that is not one. */
export type Tokenizer = (formula: string) => Token[];

/** The names that stand for values. The name of a function is not among them. */
export const namesIn = (tokens: Token[]): Token[] =>
  tokens.filter(({ isName }, index) => isName && tokens[index + 1]?.text !== "(");

export function withNames(formula: string, tokens: Token[], rename: (name: string) => string): string {
  const replace = (changed: string, { start, text }: Token): string =>
    rename(text) === text ? changed : changed.slice(0, start) + rename(text) + changed.slice(start + text.length);
  return namesIn(tokens).reduceRight(replace, formula);
}

/**
 * A formula with a number added to it, so that a drag does not cut it off from its parameters. `unit` follows the number.
 * A number that the formula already ends in is changed instead.
 */
export function withOffset(formula: string, offset: number, unit = ""): string {
  const hasComment = /#|\/\//.test(formula);
  const bindsLoosely = /[<>=!&|≤≥≠]|\b(and|or|not)\b/.test(formula);
  const ending = new RegExp(`^(.*[\\p{L}\\p{N}_)°]) ([+-]) (\\d+\\.?\\d*(?:e-?\\d+)?)${unit}$`, "su");
  // An ending within a comment or a comparison is no term of the whole.
  const isWhole = !(hasComment || bindsLoosely) || /^\(.*\n\) [+-] [^\n#<>=]*$/s.test(formula);
  const enclosed = isWhole ? formula : `(${formula}\n)`;
  const [, base = enclosed, sign = "+", digits = "0"] = (isWhole && ending.exec(formula)) || [];
  const total = Number((Number(sign + digits) + offset).toPrecision(12));
  return total === 0 ? base : `${base} ${total < 0 ? "-" : "+"} ${Math.abs(total)}${unit}`;
}

/** The places of the tokens that are outside all brackets, and of the outermost brackets' own. */
function outermost(tokens: Token[]): number[] {
  let depth = 0;
  return tokens.flatMap(({ text }, index) => {
    if (text === ")") depth--;
    const isOutermost = depth === 0;
    if (text === "(") depth++;
    return isOutermost ? index : [];
  });
}

/**
 * A condition without those of its clauses, between `or` and `and`, that use a name which is gone.
 * Nothing is left of a formula whose every clause uses one.
 */
export function withoutClauses(
  formula: string,
  tokens: Token[],
  isGone: (name: string) => boolean,
): string | undefined {
  const prune = (own: Token[], start: number, end: number): string | undefined => {
    if (!namesIn(own).some(({ text }) => isGone(text))) return formula.slice(start, end);
    const outer = outermost(own);
    const joinsWith = (word: string): number[] => outer.filter((index) => own[index]?.text === word);
    const joins = [joinsWith("or"), joinsWith("and")].find((places) => places.length > 0);
    const startOf = (index: number): number => own[index]?.start ?? end;
    if (!joins) {
      const isBracketed = outer.length === 2 && own[0]?.text === "(";
      const inner = isBracketed ? prune(own.slice(1, -1), startOf(1), startOf(own.length - 1)) : undefined;
      return inner && `(${inner.replace(/ +$/, "")}) `;
    }
    let kept: string | undefined;
    for (const [index, join] of [-1, ...joins].entries()) {
      const next = joins[index] ?? own.length;
      const clause = prune(own.slice(join + 1, next), startOf(join + 1), startOf(next));
      if (clause === undefined) continue;
      kept = kept === undefined ? clause : kept + formula.slice(startOf(join), startOf(join + 1)) + clause;
    }
    return kept;
  };
  return prune(tokens, 0, formula.length)?.trimEnd();
}
