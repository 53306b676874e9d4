// The picture as it is on screen, with its legend: saved as a still, or as a clip.

import type { Simulation } from "../figure/simulation";
import { h } from "../ui/dom";
import type { Stage } from "../ui/stage";
import { paintOverlays } from "./overlays";

/** How long a clip is, in seconds on the clock. */
export const CLIP_SECONDS = 6;
/** The seconds for which a clip of a finished run rests on the run's last moment. */
const REST = 0.5;
const FRAMES_PER_SECOND = 30;

/** A canvas that holds the present picture, and a function that brings it up to date. */
function copyOf(stage: Stage): { canvas: HTMLCanvasElement; repaint(): void } {
  stage.drawNow();
  const { width, height } = stage.canvas;
  const canvas = h("canvas", { width, height });
  const context = canvas.getContext("2d");
  const repaint = (): void => {
    // A figure that is out of view holds no pixels.
    if (!context || stage.canvas.width === 1) return;
    context.drawImage(stage.canvas, 0, 0, width, height);
    paintOverlays(context, stage.element);
  };
  repaint();
  return { canvas, repaint };
}

export function picture(stage: Stage): Promise<Blob> {
  return new Promise((resolve, reject) => {
    copyOf(stage).canvas.toBlob((file) =>
      file ? resolve(file) : reject(new Error("The picture could not be saved.")),
    );
  });
}

/**
 * Records the run as it plays on, and then pauses it. A run that is over has nothing to play on to, so its last seconds are
 * played again. The clip is given up if `signal` aborts.
 */
export async function clip(stage: Stage, simulation: Simulation, signal: AbortSignal): Promise<Blob> {
  const mimeType = "video/webm";
  if (typeof MediaRecorder === "undefined" || !MediaRecorder.isTypeSupported(mimeType)) {
    throw new Error("This browser cannot record WebM. Chrome, Edge and Firefox can.");
  }
  const { status, about } = simulation;
  if (about && status?.isOver) {
    await simulation.playback.seek(
      Math.max(0, status.time - (CLIP_SECONDS - REST) * about.speed * simulation.playback.speed),
    );
    signal.throwIfAborted();
  }
  const { canvas, repaint } = copyOf(stage);
  const stream = canvas.captureStream(FRAMES_PER_SECOND);
  const recorder = new MediaRecorder(stream, { mimeType, videoBitsPerSecond: 6e6 });
  const recorded = new Promise<Blob>((resolve) =>
    recorder.addEventListener("dataavailable", ({ data }) => resolve(data)),
  );
  recorder.start();
  simulation.playback.request(true);
  // A canvas gives a frame only when it is painted, so it is painted even while the run stands still.
  const painting = setInterval(repaint, 1000 / FRAMES_PER_SECOND);
  await new Promise((resolve) => {
    setTimeout(resolve, 1000 * CLIP_SECONDS);
    signal.addEventListener("abort", resolve);
  });
  clearInterval(painting);
  recorder.stop();
  for (const track of stream.getTracks()) track.stop();
  signal.throwIfAborted();
  simulation.playback.request(false);
  return recorded;
}
