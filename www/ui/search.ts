// Finding scenes by what a user types.

/** Without case, accents or apostrophes, which a phone's keyboard makes curly. */
const plain = (text: string): string =>
  text
    .normalize("NFD")
    .replace(/[\p{M}'’]/gu, "")
    .toLowerCase();

/** The items whose texts have every word, the best first. An item's first text is its title, which counts most. */
export function search<Item>(query: string, items: Item[], textsOf: (item: Item) => string[]): Item[] {
  const words = plain(query)
    .split(/[\s-]+/)
    .filter(Boolean);
  if (words.length === 0) return items;
  const rank = (item: Item): number => {
    const texts = textsOf(item).map(plain);
    const [title = ""] = texts;
    const hasAll = (text: string): boolean => words.every((word) => text.includes(word));
    return [title === words.join(" "), hasAll(title), hasAll(texts.join(" "))].indexOf(true);
  };
  return items.filter((item) => rank(item) >= 0).sort((first, second) => rank(first) - rank(second));
}
