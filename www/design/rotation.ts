// Orientations, as the axis and the angle that an author sees.

import type { Json, Members } from "../engine/readouts";
import type { Vector } from "../engine/types";
import { DEGREE } from "../ui/degrees";
import { add, cross, dot, tidy, times } from "./vectors";

export interface Turn {
  axis: Vector;
  degrees: number;
}

interface Quaternion {
  vector: Vector;
  scalar: number;
}

function quaternionOf({ axis, degrees }: Turn): Quaternion {
  const half = (degrees * DEGREE) / 2;
  return { vector: times(axis, Math.sin(half) / Math.hypot(...axis)), scalar: Math.cos(half) };
}

/** To six decimals, which is finer than any picture shows and spares the source a long tail of digits. */
const rounded = (value: number): number => Number(value.toFixed(6)) + 0;

/** The turn of a quaternion of any length, by at most half a revolution, about an axis whose largest component is positive. */
function turnOfQuaternion({ vector, scalar }: Quaternion): Turn {
  const length = Math.hypot(...vector);
  if (length <= 1e-12 * Math.abs(scalar)) return { axis: [0, 0, 1], degrees: 0 };
  const sign = Math.sign(vector.reduce((a, b) => (Math.abs(b) > Math.abs(a) ? b : a)));
  const degrees = (2 * Math.atan2(sign * length * (scalar < 0 ? -1 : 1), Math.abs(scalar))) / DEGREE;
  return { axis: times(vector, sign / length).map(rounded) as Vector, degrees: rounded(degrees) };
}

/** The turn of an orientation in either of its forms, with its formulas worked out. */
export function turnOf(orientation: Json): Turn {
  if (Array.isArray(orientation)) {
    const [x = 0, y = 0, z = 0, scalar = 1] = orientation as number[];
    return turnOfQuaternion({ vector: [x, y, z], scalar });
  }
  const { axis = [0, 0, 1], angle = 0 } = orientation as { axis?: Vector; angle?: number };
  return { axis, degrees: tidy(angle / DEGREE) };
}

/** The orientation that a scene writes for a turn. */
export const orientationOf = ({ axis, degrees }: Turn): Members => ({ axis, angle: `${degrees}°` });

/** One turn, and then another. */
export function composed(first: Turn, second: Turn): Turn {
  const [a, b] = [quaternionOf(second), quaternionOf(first)];
  return turnOfQuaternion({
    vector: add(add(times(b.vector, a.scalar), times(a.vector, b.scalar)), cross(a.vector, b.vector)),
    scalar: a.scalar * b.scalar - dot(a.vector, b.vector),
  });
}

export function turned(direction: Vector, turn: Turn): Vector {
  const { vector, scalar } = quaternionOf(turn);
  const twist = times(cross(vector, direction), 2);
  const length = Math.hypot(...direction);
  const components = add(add(direction, times(twist, scalar)), cross(vector, twist));
  return components.map((value) => (Math.abs(value) < 1e-9 * length ? 0 : Number(value.toPrecision(6)))) as Vector;
}
