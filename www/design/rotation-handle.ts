// The handle that rotates an item about the axis that the camera most nearly looks along.

import type { Json } from "../engine/readouts";
import type { Vector } from "../engine/types";
import { svg } from "../ui/dom";
import { brief } from "../ui/numbers";
import type { Pixel } from "../ui/pixels";
import { isOrientation, type Path } from "./declarations";
import type { Item, SceneDocument } from "./edits";
import { withOffset } from "./formulas";
import type { Projection } from "./projection";
import { type AxisAngle, axisAngleOf, composed, orientationOf, rotated } from "./rotation";
import { AXES, add, dot, minus, times } from "./vectors";

/** The radius of the handle's arc, in pixels. */
const RADIUS = 54;
/** The bearing of the handle at rest, in degrees. It lies between the arrows of the two axes. */
const AT_REST = 45;
/** Half the angle that the handle's arc spans, in degrees. */
const HALF_ARC = 24;

/** An orientation or a direction of an item, with its formulas worked out. */
interface Rotatable {
  path: Path;
  value: Json;
  isDirection: boolean;
}

/** The keys of an item that change when it is rotated. */
export function rotatables(evaluated: SceneDocument, { list, index }: Item): Rotatable[] {
  return evaluated.keysOf([list, index]).flatMap((path) => {
    const { shape, field, value = null } = evaluated.find(path) ?? {};
    const isDirection = field?.isDirection === true;
    return shape && (isDirection || isOrientation(shape)) ? { path, value, isDirection } : [];
  });
}

/** Rotates each of an item's keys. It throws where that would replace a formula of the parameters by a number. */
export function rotateItem(scene: SceneDocument, keys: Rotatable[], rotation: AxisAngle): void {
  for (const { path, value, isDirection } of rotation.degrees === 0 ? [] : keys) {
    const angle = scene.find([...path, "angle"])?.value;
    const hasNames = [...scene.texts(path)].some(({ text }) => /\p{L}/u.test(text));
    const { axis } = axisAngleOf(value);
    const alignment = dot(axis, rotation.axis) / Math.hypot(...axis);
    if (!hasNames) {
      scene.set(
        path,
        isDirection ? rotated(value as Vector, rotation) : orientationOf(composed(axisAngleOf(value), rotation)),
      );
    } else if (typeof angle === "string" && Math.abs(alignment) === 1) {
      scene.set([...path, "angle"], withOffset(angle, alignment * rotation.degrees, "°"));
    } else {
      throw new Error(
        `${scene.dotted(path)} is a formula, which this turn would replace. Change it among the properties.`,
      );
    }
  }
}

/** The two axes across the axis of rotation, in the order in which a positive rotation takes the first to the second. */
const planeOf = ({ depthAxis }: Projection): Vector[] => [1, 2].map((step) => AXES[(depthAxis + step) % 3] as Vector);

/** The angle of a pixel about a centre, in degrees. */
export function bearing(projection: Projection, centre: Vector, pixel: Pixel): number {
  const [along = 1, across = 0] = planeOf(projection).map((axis) =>
    dot(minus(projection.under(pixel, centre), centre), axis),
  );
  return (Math.atan2(across, along) * 180) / Math.PI;
}

/** Draws the handle as an arc with a knob. During a drag it has gone round by some `degrees`, and shows that number. */
export function rotationHandle(projection: Projection, centre: Vector, degrees: number): SVGElement {
  const [first, second] = planeOf(projection) as [Vector, Vector];
  const at = (offset: number, radius = RADIUS): Pixel => {
    const angle = ((AT_REST + degrees + offset) * Math.PI) / 180;
    const direction = add(times(first, Math.cos(angle)), times(second, Math.sin(angle)));
    return projection.project(add(centre, times(direction, radius * projection.pixelAt(centre))));
  };
  const arc = [-1, -0.75, -0.5, -0.25, 0, 0.25, 0.5, 0.75, 1].map((share) => at(share * HALF_ARC));
  const head = (end: number): Pixel[] => [at(0.72 * end, RADIUS - 5), at(end), at(0.72 * end, RADIUS + 5)];
  const [cx, cy] = at(0);
  const [x, y] = at(0, RADIUS + 28);
  return svg(
    "g",
    { class: "turn" },
    ...[arc, head(-HALF_ARC), head(HALF_ARC)].map((points) => svg("polyline", { points: points.join(" ") })),
    degrees !== 0 && svg("text", { x, y, dy: "0.35em", "text-anchor": "middle" }, `${brief(degrees)}°`),
    svg("circle", { cx, cy, r: 14, "data-handle": "turn" }),
  );
}
