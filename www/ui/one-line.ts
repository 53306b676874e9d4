// Shows text of several lines in a one-line field, which would drop the line breaks that end a formula's comments.

const BREAK = "⏎";

export const onOneLine = (text: string): string => text.replace(/\r\n?|\n/g, BREAK);

export const withLineBreaks = (line: string): string => line.replaceAll(BREAK, "\n");
