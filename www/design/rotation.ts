// Orientations, as the axis and the angle that an author sees.

import type { Json, Members } from "../engine/readouts";
import type { Vector } from "../engine/types";
import { DEGREE } from "../ui/degrees";
import { add, cross, dot, tidy, times } from "./vectors";

/** A rotation, anticlockwise as seen from the tip of its axis. The axis may have any length. */
export interface AxisAngle {
  axis: Vector;
  degrees: number;
}

interface Quaternion {
  vector: Vector;
  scalar: number;
}

function quaternionOf({ axis, degrees }: AxisAngle): Quaternion {
  const half = (degrees * DEGREE) / 2;
  return { vector: times(axis, Math.sin(half) / Math.hypot(...axis)), scalar: Math.cos(half) };
}

/** Rounds to six decimals, which is finer than any picture shows and spares the source a long tail of digits. */
const rounded = (value: number): number => Number(value.toFixed(6)) + 0;

/** The rotation of a quaternion of any length, as at most 180° either way about an axis whose largest component is positive. */
function axisAngleOfQuaternion({ vector, scalar }: Quaternion): AxisAngle {
  const length = Math.hypot(...vector);
  if (length <= 1e-12 * Math.abs(scalar)) return { axis: [0, 0, 1], degrees: 0 };
  const sign = Math.sign(vector.reduce((a, b) => (Math.abs(b) > Math.abs(a) ? b : a)));
  const degrees = (2 * Math.atan2(sign * length * (scalar < 0 ? -1 : 1), Math.abs(scalar))) / DEGREE;
  return { axis: times(vector, sign / length).map(rounded) as Vector, degrees: rounded(degrees) };
}

/** The rotation that an orientation stands for. The orientation has either form, with its formulas worked out. */
export function axisAngleOf(orientation: Json): AxisAngle {
  if (Array.isArray(orientation)) {
    const [x = 0, y = 0, z = 0, scalar = 1] = orientation as number[];
    return axisAngleOfQuaternion({ vector: [x, y, z], scalar });
  }
  const { axis = [0, 0, 1], angle = 0 } = orientation as { axis?: Vector; angle?: number };
  return { axis, degrees: tidy(angle / DEGREE) };
}

/** The orientation that a scene writes for a rotation. */
export const orientationOf = ({ axis, degrees }: AxisAngle): Members => ({ axis, angle: `${degrees}°` });

/** The rotation `first` followed by the rotation `second`, by the product of their quaternions. */
export function composed(first: AxisAngle, second: AxisAngle): AxisAngle {
  const a = quaternionOf(second);
  const b = quaternionOf(first);
  return axisAngleOfQuaternion({
    vector: add(add(times(b.vector, a.scalar), times(a.vector, b.scalar)), cross(a.vector, b.vector)),
    scalar: a.scalar * b.scalar - dot(a.vector, b.vector),
  });
}

/** A direction after a rotation, to six significant figures. */
export function rotated(direction: Vector, rotation: AxisAngle): Vector {
  const { vector, scalar } = quaternionOf(rotation);
  const twist = times(cross(vector, direction), 2);
  const length = Math.hypot(...direction);
  const components = add(add(direction, times(twist, scalar)), cross(vector, twist));
  return components.map((value) => (Math.abs(value) < 1e-9 * length ? 0 : Number(value.toPrecision(6)))) as Vector;
}
