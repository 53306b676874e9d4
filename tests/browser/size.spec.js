// The choice of a scene's size, on a clock that the test sets.

import { expect, test } from "@playwright/test";
import { Sizer } from "../../www/figure/sizer.ts";

/** Plays ten seconds of a scene of size 1,000. `speedKept` gives the fraction of the speed kept, from the seconds played and the size. */
function play(speedKept, { isShared = false } = {}) {
  const listeners = {};
  const control = { path: "size", value: 1000, min: 10 };
  const { now } = performance;
  const status = { time: 0, steps: 0 };
  let frame = 0;
  let start = 0;
  const restartWith = (_, size) => {
    control.value = Number(size);
    status.time = 0;
    start = frame;
    listeners.change();
  };
  const sizer = new Sizer({
    status,
    playback: { isPlaying: true, speed: 1, attempt: (action) => action({ restartWith }) },
    about: { speed: 1, controls: [control], size: { path: "size", isShared } },
    on: (topic, listener) => Object.assign(listeners, { [topic]: listener }),
  });
  performance.now = () => (1000 * frame) / 60;
  try {
    listeners.load();
    for (; frame < 600; frame++) {
      status.time += speedKept((frame - start) / 60, control.value) / 60;
      status.steps = 2 + Math.floor(60 * status.time);
      listeners.status();
    }
  } finally {
    performance.now = now;
  }
  return { size: control.value, offer: sizer.offer };
}

test("neither the building of kernels nor one stall makes a scene smaller", () => {
  const speedKept = (seconds) => (seconds < 4 || (seconds > 4.2 && seconds < 4.9) ? 0 : 1);
  expect(play(speedKept)).toEqual({ size: 1000, offer: undefined });
});

test("a slow device halves the size until it keeps up, unless a link chose that", () => {
  const speedKept = (_, size) => Math.min(1, 250 / size);
  expect(play(speedKept)).toEqual({ size: 250, offer: undefined });
  expect(play(speedKept, { isShared: true })).toEqual({ size: 1000, offer: 500 });
});

test("the offer of a smaller size ends when the run keeps up again", () => {
  expect(play((seconds) => (seconds < 5 ? 0.3 : 1), { isShared: true }).offer).toBeUndefined();
});
