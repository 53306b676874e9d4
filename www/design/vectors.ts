// Vector arithmetic and rounding for design mode.

import type { Vector } from "../engine/types";

/** Drops the rounding noise in the last digits of a sum. */
export const tidy = (value: number): number => Number(value.toPrecision(12));

export const add = (a: Vector, b: Vector): Vector => [a[0] + b[0], a[1] + b[1], a[2] + b[2]];
export const times = ([x, y, z]: Vector, factor: number): Vector => [x * factor, y * factor, z * factor];
export const minus = (a: Vector, b: Vector): Vector => add(a, times(b, -1));
export const cross = (a: Vector, b: Vector): Vector => [
  a[1] * b[2] - a[2] * b[1],
  a[2] * b[0] - a[0] * b[2],
  a[0] * b[1] - a[1] * b[0],
];
export const dot = (a: Vector, b: Vector): number => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const centreOf = (points: Vector[]): Vector => times(points.reduce(add), 1 / points.length);
/** The nearest multiple of `step`. Adding 0 turns −0 into 0. */
export const roundTo = (value: number, step: number): number => tidy(Math.round(value / step) * step) + 0;

export const AXES: Vector[] = [
  [1, 0, 0],
  [0, 1, 0],
  [0, 0, 1],
];
