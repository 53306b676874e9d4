// Numbers as a textbook prints them.

const SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹";

const withMinus = (text: string): string => text.replace("-", "−");

/** A number to some significant figures, with a power of ten where the zeros would be hard to count. */
export function figures(value: number, digits = 4): string {
  if (value === 0 || !Number.isFinite(value)) return withMinus(String(value));
  const rounded = Number(value.toPrecision(digits));
  const size = Math.abs(rounded);
  if (size >= 1e-3 && size < 1e6)
    return withMinus(size >= 10 ** digits ? value.toFixed(0) : rounded.toPrecision(digits));
  const [mantissa = "", exponent = ""] = value.toExponential(Math.min(digits, 3) - 1).split("e");
  return `${withMinus(mantissa)}×${powerOfTen(Number(exponent))}`;
}

export function powerOfTen(power: number): string {
  return `10${String(power)
    .replace("-", "⁻")
    .replace(/\d/g, (digit) => SUPERSCRIPTS[Number(digit)] ?? "")}`;
}

/** A number to at most some significant figures, without trailing zeros. */
export function brief(value: number, digits = 6): string {
  return figures(value, digits)
    .replace(/(\.\d*?)0+(?=×|$)/, "$1")
    .replace(/\.(?=×|$)/, "");
}

/** A number with its unit, joined by a non-breaking space. */
export const withUnit = (number: string, unit: string): string => (unit ? `${number}\u00a0${unit}` : number);

/** A vector with its unit. Components below `noise`, or that are only rounding beside the largest, are shown as zero. */
export function vector(components: number[], unit: string, noise = 0): string {
  const least = Math.max(noise, 1e-6 * Math.max(...components.map(Math.abs)));
  return withUnit(`(${components.map((value) => figures(Math.abs(value) < least ? 0 : value, 3)).join(", ")})`, unit);
}

/** The unit that suits a time, and the unit's size in seconds. A year is the Julian year. */
export function timeUnit(seconds: number): { unit: string; unitSize: number } {
  if (seconds >= 3e7) return { unit: "years", unitSize: 31_557_600 };
  return seconds >= 2e5 ? { unit: "days", unitSize: 86_400 } : { unit: "s", unitSize: 1 };
}

/** A length of time to three significant figures, in the unit that suits it. */
export function duration(seconds: number): string {
  const { unit, unitSize } = timeUnit(seconds);
  return withUnit(brief(seconds / unitSize, 3), unit);
}

/** A run's time with a fixed number of decimals, so that the text keeps still as the time advances. */
export function clock(seconds: number): string {
  const { unit, unitSize } = timeUnit(seconds);
  const count = seconds / unitSize;
  return withUnit(
    count === 0 || (count >= 0.01 && count < 1e5) ? count.toFixed(unitSize > 1 ? 1 : 2) : figures(count, 2),
    unit,
  );
}
