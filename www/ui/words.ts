// Words as a sentence needs them.

export const capitalised = (name: string): string => name.charAt(0).toUpperCase() + name.slice(1);

export const count = (amount: number, one: string, many: string): string =>
  `${amount.toLocaleString("en")} ${amount === 1 ? one : many}`;
