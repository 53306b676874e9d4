// The track and the thumb of every slider.

import { h } from "./dom";

/** The pixels that a finger must move before its direction is judged. */
const SLOP = 8;

/** A finger that is on a slider, with the place where it landed. */
interface Touch {
  x: number;
  y: number;
  /** The slider's value before the finger landed. */
  before: string;
  /** The value under the finger, which is held back until the finger's intent is known. */
  held?: string;
  intent: "unknown" | "slide" | "scroll";
}

/**
 * A range input that calls `slide` with each value that the user chooses. A browser moves the thumb as soon as a finger
 * lands, so that value is held back until the finger taps or goes along the track. A swipe across the track only scrolls.
 */
export function rangeInput(label: string, notches: number, slide: (notch: number) => void): HTMLInputElement {
  const range = h("input", { type: "range", min: 0, max: notches, "aria-label": label });
  range.style.touchAction = "pan-y pinch-zoom";
  let touch: Touch | undefined;

  const beginSliding = (finger: Touch): void => {
    finger.intent = "slide";
    if (finger.held === undefined) return;
    range.value = finger.held;
    slide(range.valueAsNumber);
  };
  range.addEventListener("input", () => {
    if (!touch || touch.intent === "slide") return slide(range.valueAsNumber);
    touch.held = range.value;
    range.value = touch.before;
  });
  range.addEventListener("pointerdown", (event) => {
    const { clientX: x, clientY: y, pointerType } = event;
    touch = pointerType === "mouse" ? undefined : { x, y, before: range.value, intent: "unknown" };
    // A slide deck would take a drag along the track for a swipe to the next slide.
    event.stopPropagation();
  });
  range.addEventListener("pointermove", (event) => {
    if (!touch) return;
    event.stopPropagation();
    const along = Math.abs(event.clientX - touch.x);
    const across = Math.abs(event.clientY - touch.y);
    if (touch.intent !== "unknown" || Math.max(along, across) < SLOP) return;
    if (along > across) beginSliding(touch);
    else touch.intent = "scroll";
  });
  range.addEventListener("pointerup", () => touch?.intent === "unknown" && beginSliding(touch));
  range.addEventListener("pointercancel", () => {
    if (touch) touch.intent = "scroll";
  });
  // Touch events go on after scrolling has cancelled the pointer, and they too can move the thumb.
  for (const type of ["touchend", "touchcancel", "keydown"]) {
    range.addEventListener(type, () => {
      touch = undefined;
    });
  }
  return range;
}
