// Text of several lines in a field of one, which would drop the line breaks. A formula's comments end at them.

const BREAK = "⏎";

export const onOneLine = (text: string): string => text.replace(/\r\n?|\n/g, BREAK);

export const withLineBreaks = (line: string): string => line.replaceAll(BREAK, "\n");
