// Angles that a slider shows in degrees. The engine has them in radians.

import type { NumberControl } from "../engine/types";

/** One degree, in radians. */
export const DEGREE = Math.PI / 180;

/** Converts a control from radians to degrees. Its ends are rounded inward, since the engine may refuse anything beyond them. */
export function inDegrees(control: NumberControl): NumberControl {
  const millionths = (radians: number): number => Number(((1e6 * radians) / DEGREE).toFixed(3));
  return {
    ...control,
    unit: "°",
    value: control.value === null ? null : Number((control.value / DEGREE).toPrecision(12)),
    min: Math.ceil(millionths(control.min)) / 1e6,
    max: Math.floor(millionths(control.max)) / 1e6,
  };
}

/** Whether a formula needs no brackets before a degree sign. */
const isSimple = (formula: string): boolean => /^[-+−]?[\p{L}\p{N}_.]+$/u.test(formula);

/** What a scene writes for an angle that was typed in a field of degrees. With π, an inverse function or "rad" it is in radians. */
export function angleOf(typed: string): string {
  const text = typed
    .trim()
    .replace(/^([-+−]?\d*),(\d+)$/, "$1.$2")
    .replace(/(?<=[\d\s)])(deg|degrees?|º)$/, "°");
  if (/[\d\s)]rad$/.test(text)) return text.replace(/\s*rad$/, "");
  if (/°|π|\b(pi|deg|a(rc)?(sin|cos|tan)2?)\b/.test(text)) return text.replace(/\s+°$/, "°");
  return isSimple(text) ? `${text}°` : `(${text})°`;
}

/** How a field of degrees shows an angle that a scene writes as a formula. */
export function angleInDegrees(formula: string): string {
  const bare = [formula.slice(0, -1), formula.slice(1, -2), formula].find((typed) => angleOf(typed) === formula);
  return bare ?? `${formula} rad`;
}
