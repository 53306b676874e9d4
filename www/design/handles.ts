// Design mode's pointer: selecting, and the handles that move an item, turn it, set its velocity and join two bodies.

import type { Hit } from "../engine/readouts";
import type { Vector } from "../engine/types";
import { arrow } from "../ui/arrow";
import { type Child, setChildren, svg } from "../ui/dom";
import { slopOf, TAP } from "../ui/gestures";
import { brief, withUnit } from "../ui/numbers";
import { type Pixel, pixelDistance, placeOn } from "../ui/pixels";
import type { Designer } from "./designer";
import type { Projection } from "./projection";
import { bearing, turnables, turnHandle, turnItem } from "./rotation-handle";
import { AXES, add, minus, roundTo, tidy, times } from "./vectors";

/** The length of an axis's handle, in pixels. */
const ARM = 64;

/** What a drag does as it goes, and at its end. */
interface Drag {
  move(to: Pixel): void;
  end?(at: Pixel): void;
}

function handle(name: string, from: Pixel, to: Pixel, label: string): SVGElement {
  const grip = svg("circle", { cx: to[0], cy: to[1], r: 14, "data-handle": name });
  return svg("g", { class: name }, arrow(from, to, label), grip);
}

export class Handles {
  readonly element = svg("svg", { class: "arrows handles", "aria-hidden": "true" });
  /** Whether a drag from a body makes a spring, and does not move it. */
  joins = false;
  private hold?: ReturnType<Designer["handhold"]> & { velocity?: Vector };
  /** The velocity's arrow is as long as the distance covered in this time. It stays the same during a drag. */
  private seconds = 1;
  private isDragging = false;
  private tether?: [Pixel, Pixel];
  /** The degrees by which the present drag has turned the item. There is no angle for an item that cannot turn. */
  private turnedBy?: number;
  private drawn = "";

  constructor(
    private readonly designer: Designer,
    private readonly stage: HTMLElement,
    private readonly canvas: HTMLCanvasElement,
  ) {
    stage.addEventListener("pointerdown", (event) => this.press(event), { capture: true });
    designer.simulation.on("design", () => this.take());
    designer.simulation.on("status", () => this.draw());
  }

  private take(): void {
    const { selected, simulation, projection } = this.designer;
    const hold = this.designer.handhold();
    const velocity = hold && selected && this.designer.workedOut?.find([selected.list, selected.index, "velocity"]);
    const isFixed = selected && this.designer.document?.items(selected.list)[selected.index]?.fixed;
    this.hold = hold && { ...hold, velocity: isFixed ? undefined : (velocity?.value as Vector | undefined) };
    if (!this.isDragging && projection) {
      const { workedOut } = this.designer;
      this.turnedBy = selected && workedOut && turnables(workedOut, selected).length > 0 ? 0 : undefined;
      const speed = Math.hypot(...(this.hold?.velocity ?? []));
      this.seconds = Math.min(0.5 * (simulation.about?.speed ?? 1), projection.view.size / 4 / speed);
    }
    this.draw();
  }

  private draw(): void {
    const projection = this.designer.isOn ? this.designer.projection : undefined;
    const state = JSON.stringify([projection, this.hold, this.tether, this.turnedBy, this.joins]);
    if (state === this.drawn) return;
    this.drawn = state;
    const [[x1, y1] = [], [x2, y2] = []] = this.tether ?? [];
    const isShown = projection && this.hold && !this.joins && projection.depth(this.hold.centre) > 0;
    setChildren(this.element, [
      this.tether && svg("line", { class: "tether", x1, y1, x2, y2 }),
      ...(isShown && this.hold ? this.arrows(projection, this.hold.centre, this.hold.velocity) : []),
    ]);
  }

  private arrows(projection: Projection, centre: Vector, velocity?: Vector): Child[] {
    const at = projection.project(centre);
    const axes = AXES.map((axis, index) => {
      const tip = projection.project(add(centre, times(axis, ARM * projection.pixelAt(centre))));
      return pixelDistance(at, tip) > ARM / 3 && handle("xyz"[index] ?? "", at, tip, "xyz"[index] ?? "");
    });
    const hub = svg("circle", { class: "hub", cx: at[0], cy: at[1], r: 8, "data-handle": "hub" });
    const turn = this.turnedBy !== undefined && turnHandle(projection, centre, this.turnedBy);
    if (!velocity) return [turn, ...axes, hub];
    // An arrow of no length could not be taken hold of.
    const [tip, speed] = [projection.project(add(centre, times(velocity, this.seconds))), Math.hypot(...velocity)];
    const isShort = pixelDistance(at, tip) < 20;
    const end: Pixel = isShort ? [at[0] - 34, at[1] + 34] : tip;
    const shown = handle("velocity", at, end, isShort && speed === 0 ? "v" : withUnit(brief(speed, 3), "m/s"));
    shown.classList.toggle("idle", isShort);
    return [turn, ...axes, shown, hub];
  }

  private hit(pixel: Pixel, slop: number): Hit | undefined {
    return JSON.parse(this.designer.simulation.core?.hit(...pixel, slop) ?? "null") ?? undefined;
  }

  private press(event: PointerEvent): void {
    const { designer } = this;
    const handle = (event.target as SVGElement).dataset.handle;
    const projection = designer.isOn && (handle || event.target === this.canvas) && designer.projection;
    if (!projection || event.button !== 0 || event.shiftKey || !event.isPrimary) return;
    const from = placeOn(this.canvas, event);
    const hit = handle ? undefined : this.hit(from, slopOf(event));
    if (hit?.anchor) designer.select(hit);
    const begin = (): Drag | undefined => {
      if (hit?.anchor && hit.list === "bodies" && this.joins)
        return this.joining(hit.index, projection.project(hit.anchor), slopOf(event));
      if (handle === "velocity") return this.aiming(projection);
      if (handle === "turn") return this.turning(projection, from);
      return handle || hit?.anchor
        ? this.moving(projection, from, hit?.anchor, "xyz".indexOf(handle ?? "hub"))
        : undefined;
    };
    const drag = begin();
    const { history } = designer;
    // Any other drag is for the camera.
    if (drag) {
      event.stopPropagation();
      event.preventDefault();
      this.stage.setPointerCapture(event.pointerId);
      this.canvas.focus({ preventScroll: true });
    }
    const over = new AbortController();
    const listen = (type: "pointermove" | "pointerup" | "pointercancel", action: (at: Pixel) => void): void =>
      this.stage.addEventListener(
        type,
        (next) => next.pointerId === event.pointerId && action(placeOn(this.canvas, next)),
        { signal: over.signal },
      );
    const finish = (): void => {
      over.abort();
      [this.isDragging, this.tether] = [false, undefined];
      this.take();
    };
    listen("pointermove", (at) => {
      if (designer.history !== history) return finish();
      if (!this.isDragging && pixelDistance(at, from) >= TAP && drag && designer.selected?.list === "bodies")
        designer.holdStill();
      this.isDragging ||= pixelDistance(at, from) >= TAP;
      if (this.isDragging && drag) drag.move(at);
    });
    listen("pointerup", (at) => {
      if (this.isDragging && drag) drag.end?.(at);
      else if (!this.isDragging && !handle) designer.select(hit);
      finish();
    });
    listen("pointercancel", finish);
  }

  /**
   * The drag that moves the item: along the axis of this index, or with −1 in the plane that faces the camera.
   * `anchor` is where the item is seen, if not at its start.
   */
  private moving(
    projection: Projection,
    from: Pixel,
    anchor: Vector | null | undefined,
    axis: number,
  ): Drag | undefined {
    const [hold, before] = [this.hold, this.designer.reading];
    if (!hold || !before) return undefined;
    const start = anchor ?? hold.centre;
    const travel = (to: Pixel): Vector => {
      const along = AXES[axis];
      if (!along) return projection.flattened(minus(projection.under(to, start), projection.under(from, start)));
      const pace = projection.pixelAt(start);
      const [[x1, y1], [x2, y2]] = [projection.project(start), projection.project(add(start, times(along, pace)))];
      const paces = ((to[0] - from[0]) * (x2 - x1) + (to[1] - from[1]) * (y2 - y1)) / ((x2 - x1) ** 2 + (y2 - y1) ** 2);
      return times(along, paces * pace);
    };
    const move = (to: Pixel): void => {
      const step = this.designer.snaps ? projection.snap : 10 ** Math.floor(Math.log10(projection.pixelAt(start)));
      const moves = (own: number): boolean => (axis < 0 ? own !== projection.depthAxis : own === axis);
      const target = add(start, travel(to)).map((value, own) => (moves(own) ? roundTo(value, step) : value)) as Vector;
      const by = minus(target, hold.centre).map((value) => (Math.abs(value) < 1e-9 * step ? 0 : value)) as Vector;
      this.designer.edit((scene) => scene.shift(hold.places, by), before);
    };
    return { move };
  }

  /** Turns the item about the axis that the camera most nearly looks along. */
  private turning(projection: Projection, from: Pixel): Drag | undefined {
    const [centre, item, before] = [this.hold?.centre, this.designer.selected, this.designer.reading];
    if (!centre || !item || !before) return undefined;
    const move = (to: Pixel): void => {
      const swept = bearing(projection, centre, to) - bearing(projection, centre, from);
      const degrees = roundTo(swept - 360 * Math.round(swept / 360), this.designer.snaps ? 5 : 0.5);
      const turn = { axis: AXES[projection.depthAxis] as Vector, degrees };
      this.turnedBy = degrees;
      this.designer.edit((scene) => turnItem(scene, turnables(before.workedOut, item), turn), before);
    };
    return { move };
  }

  private aiming(projection: Projection): Drag | undefined {
    const [{ centre, velocity } = {}, item] = [this.hold, this.designer.selected];
    const before = this.designer.reading;
    if (!centre || !velocity || !item) return undefined;
    const pixel = projection.pixelAt(centre) / this.seconds;
    const step = 10 ** Math.floor(Math.log10(pixel * (this.designer.snaps ? 30 : 1)));
    const move = (to: Pixel): void => {
      const aim = times(
        minus(projection.under(to, centre), centre),
        pixelDistance(to, projection.project(centre)) < 12 ? 0 : 1 / this.seconds,
      );
      const aimed = aim.map((own) => roundTo(own, step)) as Vector;
      const by = projection.flattened(minus(aimed, velocity).map(tidy) as Vector);
      this.designer.edit((scene) => scene.shift([[[item.list, item.index, "velocity"], velocity]], by), before);
    };
    return { move };
  }

  private joining(first: number, from: Pixel, slop: number): Drag {
    return {
      move: (to) => {
        this.tether = [from, to];
        this.draw();
      },
      end: (at) => {
        const second = this.hit(at, 2 * slop);
        if (second?.list === "bodies" && second.index !== first) this.designer.join(first, second.index);
      },
    };
  }
}
