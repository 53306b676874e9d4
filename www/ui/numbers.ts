// Numbers as a textbook prints them.

const SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹";

const withMinus = (text: string): string => text.replace("-", "−");

/** To a number of significant figures, with a power of ten where the zeros would be hard to count. */
export function figures(value: number, digits = 4): string {
  if (value === 0 || !Number.isFinite(value)) return withMinus(String(value));
  const rounded = Number(value.toPrecision(digits));
  const size = Math.abs(rounded);
  if (size >= 1e-3 && size < 1e6)
    return withMinus(size >= 10 ** digits ? value.toFixed(0) : rounded.toPrecision(digits));
  const [mantissa = "", exponent = ""] = value.toExponential(Math.min(digits, 3) - 1).split("e");
  const power = exponent
    .replace("+", "")
    .replace("-", "⁻")
    .replace(/\d/g, (digit) => SUPERSCRIPTS[Number(digit)] ?? "");
  return `${withMinus(mantissa)}×10${power}`;
}

/** The same, without the zeros at the end. */
export function brief(value: number, digits = 6): string {
  return figures(value, digits)
    .replace(/(\.\d*?)0+(?=×|$)/, "$1")
    .replace(/\.(?=×|$)/, "");
}

/** A space that does not break keeps the unit with its number. */
export const withUnit = (number: string, unit: string): string => (unit ? `${number}\u00a0${unit}` : number);

/** Components that are only rounding beside the largest are shown as zero. */
export function vector(components: number[], unit: string, noise = 0): string {
  const least = Math.max(noise, 1e-6 * Math.max(...components.map(Math.abs)));
  return withUnit(`(${components.map((value) => figures(Math.abs(value) < least ? 0 : value, 3)).join(", ")})`, unit);
}

export function clock(seconds: number): string {
  return withUnit(seconds === 0 || (seconds >= 0.01 && seconds < 1e5) ? seconds.toFixed(2) : figures(seconds, 2), "s");
}
