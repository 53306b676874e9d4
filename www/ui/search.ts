// Finding scenes by what a user types.

/** The weight of a match in each of an item's texts. */
const WEIGHTS = { title: 8, keywords: 6, topic: 4, name: 2, description: 2 };

export type Searchable = { title: string } & Partial<Record<keyof typeof WEIGHTS, string>>;

/** Words that say nothing about what is wanted. */
const STOP_WORDS = new Set(["a", "an", "and", "for", "in", "of", "on", "the", "to", "with"]);

/** A text's words, without case, accents or apostrophes, which a phone's keyboard makes curly. */
const wordsOf = (text: string): string[] =>
  text
    .normalize("NFD")
    .replace(/[\p{M}'’]/gu, "")
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu) ?? [];

/** An English word without its plural and one more ending, so that "orbits", "orbital" and "orbiting" all give "orbit". */
function stem(word: string): string {
  const singular = word.replace(/(.{3})ies$/, "$1y").replace(/(s|x|[cs]h)es$|(.{2}[^siu])s$/, "$1$2");
  return singular.replace(/^(.{4,}?)(ing|ed|ion|or|al|ic|y|e)$/, "$1").replace(/(.{3})([^s])\2$/, "$1$2");
}

/** How well a typed word matches a text's words: fully by its stem, or partly as the start of a longer word. */
function match(typed: string, words: string[]): number {
  const root = stem(typed);
  if (words.some((word) => stem(word) === root)) return 1;
  return words.some((word) => word.startsWith(root) || word.startsWith(typed)) ? 0.3 : 0;
}

/** The items that match every word of the query, the best first. Items that are as good as each other keep their order. */
export function search<Item>(query: string, items: Item[], textsOf: (item: Item) => Searchable): Item[] {
  if (query.trim() === "") return items;
  const typed = wordsOf(query);
  const telling = typed.filter((word) => !STOP_WORDS.has(word));
  const wanted = telling.length > 0 ? telling : typed;
  const score = (texts: Searchable): number => {
    const fields = Object.entries(WEIGHTS).map(([key, weight]) => ({
      weight,
      words: wordsOf(texts[key as keyof Searchable] ?? ""),
    }));
    const title = wordsOf(texts.title).join(" ");
    if (title === typed.join(" ")) return Number.MAX_VALUE;
    // A file's name may run its words together, so any part of a title counts for a little.
    const scores = wanted.map((word) =>
      fields.reduce((sum, { weight, words }) => sum + weight * match(word, words), title.includes(word) ? 1 : 0),
    );
    const isNamed = texts.name === wanted.map(stem).join("-");
    return scores.includes(0) ? 0 : scores.reduce((sum, part) => sum + part, isNamed ? WEIGHTS.title : 0);
  };
  const scored = items.map((item) => ({ item, score: score(textsOf(item)) })).filter(({ score }) => score > 0);
  return scored.sort((first, second) => second.score - first.score).map(({ item }) => item);
}
