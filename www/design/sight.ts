// Between the picture's pixels and the scene's space.

import type { Vector } from "../engine/readouts";
import type { Pixel } from "../ui/pixels";
import { tidy } from "./edits";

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
export const roundTo = (value: number, step: number): number => tidy(Math.round(value / step) * step) + 0;

export const AXES: Vector[] = [
  [1, 0, 0],
  [0, 1, 0],
  [0, 0, 1],
];

export class Sight {
  declare readonly eye: Vector;
  declare readonly right: Vector;
  declare readonly up: Vector;
  declare readonly forward: Vector;
  /** Half the view's width and height, at unit depth. */
  declare readonly spread: [number, number];
  declare readonly pixels: Pixel;
  /** The frame's centre and diagonal, and the side of a square of the grid. */
  declare readonly centre: Vector;
  declare readonly size: number;
  declare readonly grid: number;
  /** The centre of the selected item's wireframe, if it has one. */
  declare readonly marker: Vector | null;

  constructor(reported: object) {
    Object.assign(this, reported);
  }

  get snap(): number {
    return this.grid / 2;
  }

  /** The axis that the camera most nearly looks along. A drag keeps to the plane across it. */
  get depthAxis(): number {
    const sizes = this.forward.map(Math.abs);
    return sizes.indexOf(Math.max(...sizes));
  }

  flattened(vector: Vector): Vector {
    return vector.map((value, axis) => (axis === this.depthAxis ? 0 : value)) as Vector;
  }

  depth(point: Vector): number {
    return dot(minus(point, this.eye), this.forward);
  }

  /** The length that one pixel spans at a point. */
  pixelAt(point: Vector): number {
    return (2 * this.spread[1] * this.depth(point)) / this.pixels[1];
  }

  project(point: Vector): Pixel {
    const offset = times(minus(point, this.eye), 1 / this.pixelAt(point));
    return [this.pixels[0] / 2 + dot(offset, this.right), this.pixels[1] / 2 - dot(offset, this.up)];
  }

  /** The point under a pixel, in the plane of a drag that goes through `point`. */
  under([x, y]: Pixel, point: Vector): Vector {
    const across = times(this.right, ((2 * x) / this.pixels[0] - 1) * this.spread[0]);
    const ray = add(this.forward, add(across, times(this.up, (1 - (2 * y) / this.pixels[1]) * this.spread[1])));
    const normal = AXES[this.depthAxis] as Vector;
    const along = dot(minus(point, this.eye), normal) / dot(ray, normal);
    return along > 0 ? add(this.eye, times(ray, along)) : point;
  }
}
