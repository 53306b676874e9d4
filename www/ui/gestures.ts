// Mouse, touch and wheel gestures on the picture.

import type { Simulation } from "../figure/simulation";
import { type Pixel, pixelDistance, placeOn } from "./pixels";

/** The distance in pixels that a press must move to be a drag, and not a tap. */
export const TAP = 4;
/** The angle in radians by which the camera orbits for each pixel of a drag. */
const ORBIT_PER_PIXEL = 0.006;

/** What a drag does. The mode is "pick" until it is known whether the press is on a body. */
type Mode = "pick" | "orbit" | "pan" | "zoom" | "pull" | Instrument;
/** A tool that a press uses instead of pulling: cutting a soft body, or promoting a tracer to an SPH particle. */
export type Instrument = "cut" | "promote";

/** How many pixels a press may miss by. */
export const slopOf = (event: PointerEvent): number => (event.pointerType === "touch" ? 20 : 6);

interface GestureContext {
  /** Whether the figure is all there is, so that a wheel or a swipe cannot be meant for a page. */
  ownsScroll(): boolean;
  holds(instrument: Instrument): boolean;
}

export function listenForGestures(
  canvas: HTMLCanvasElement,
  simulation: Simulation,
  { ownsScroll, holds }: GestureContext,
): void {
  const pointers = new Map<number, Pixel>();
  let mode: Mode = "orbit";
  /** Where the press was, until it has moved too far to be a tap. */
  let tap: Pixel | undefined;

  const placeOf = (event: MouseEvent): Pixel => placeOn(canvas, event);

  canvas.addEventListener("pointerdown", (event) => {
    const place = placeOf(event);
    pointers.set(event.pointerId, place);
    canvas.setPointerCapture(event.pointerId);
    event.stopPropagation();
    simulation.core?.release();
    tap = pointers.size === 1 && event.button === 0 ? place : undefined;
    if (pointers.size > 1 || event.button === 1 || event.shiftKey) mode = "pan";
    else if (event.button === 2) mode = "zoom";
    else if (simulation.about?.canBeCut && (holds("cut") || event.altKey)) mode = "cut";
    else if (simulation.about?.tracers && (holds("promote") || event.altKey)) mode = "promote";
    else {
      mode = "pick";
      simulation.readback.after(() => {
        if (mode === "pick") mode = simulation.core?.press(...place, slopOf(event)) ? "pull" : "orbit";
      });
    }
  });

  canvas.addEventListener("pointermove", (event) => {
    const { core } = simulation;
    const last = pointers.get(event.pointerId);
    const place = placeOf(event);
    if (!last) {
      canvas.classList.toggle("over-body", core?.isOverBody(...place, slopOf(event)) === true);
      return;
    }
    if (!core || mode === "pick" || (tap && pixelDistance(place, tap) < TAP)) return;
    // A pull is a force, and a force needs time to act.
    if (tap && mode === "pull" && !simulation.playback.isRequested) simulation.playback.request(true);
    tap = undefined;
    pointers.set(event.pointerId, place);
    const [x, y] = [place[0] - last[0], place[1] - last[1]];
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (other) {
      const gap = (from: Pixel): number => Math.max(pixelDistance(from, other), 1);
      core.zoom(gap(last) / gap(place));
      core.pan(x / 2, y / 2);
    } else if (mode === "pull") core.drag(...place);
    else if (mode === "cut") simulation.readback.after(() => simulation.core?.cut(...last, ...place));
    else if (mode === "pan") core.pan(x, y);
    else if (mode === "zoom") core.zoom(Math.exp(0.006 * y));
    else core.orbit(-ORBIT_PER_PIXEL * x, ORBIT_PER_PIXEL * y);
    if (mode !== "pull" && mode !== "cut") simulation.emit("view");
  });

  // Capture ends however the press does: outside the frame, or taken over by the page's scrolling.
  const end = (event: PointerEvent): void => {
    if (!pointers.delete(event.pointerId)) return;
    const place = event.type === "pointerup" && tap;
    if (place && mode === "promote") simulation.editor.promote(...place, slopOf(event));
    const letGo = (): void => {
      if (place && mode !== "promote") simulation.core?.select();
      simulation.core?.release();
    };
    if (mode === "pick") simulation.readback.after(letGo);
    else letGo();
  };
  for (const type of ["pointerup", "pointercancel", "lostpointercapture"] as const) canvas.addEventListener(type, end);

  // One finger scrolls the page, unless it is on a body. Two are always for the camera.
  const keepTouch = (event: TouchEvent): void => {
    if ((mode === "pull" || mode === "cut" || event.touches.length > 1) && event.cancelable) event.preventDefault();
    event.stopPropagation();
  };
  canvas.addEventListener("touchstart", keepTouch, { passive: false });

  const wheel = (event: WheelEvent): void => {
    // A pinch on a trackpad arrives as a wheel with Ctrl.
    if (!ownsScroll() && !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
    simulation.moveCamera((core) =>
      core.zoom(Math.exp(Math.min(Math.max(pixels * (event.ctrlKey ? 0.01 : 0.0015), -0.25), 0.25))),
    );
  };
  canvas.addEventListener("wheel", wheel, { passive: false });
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  // A middle press would start the browser's own scrolling, and one with Shift would select the page's text.
  canvas.addEventListener("mousedown", (event) => (event.button === 1 || event.shiftKey) && event.preventDefault());
}
