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
  return `${withMinus(mantissa)}×${powerOfTen(Number(exponent))}`;
}

export function powerOfTen(power: number): string {
  return `10${String(power)
    .replace("-", "⁻")
    .replace(/\d/g, (digit) => SUPERSCRIPTS[Number(digit)] ?? "")}`;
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

/** The unit that suits a time, and the seconds in it. A year is the Julian one. */
export function timeUnit(seconds: number): [string, number] {
  return seconds >= 3e7 ? ["years", 31_557_600] : seconds >= 2e5 ? ["days", 86_400] : ["s", 1];
}

export function duration(seconds: number): string {
  const [unit, per] = timeUnit(seconds);
  return withUnit(brief(seconds / per, 3), unit);
}

export function clock(seconds: number): string {
  const [unit, per] = timeUnit(seconds);
  const count = seconds / per;
  return withUnit(
    count === 0 || (count >= 0.01 && count < 1e5) ? count.toFixed(per > 1 ? 1 : 2) : figures(count, 2),
    unit,
  );
}
