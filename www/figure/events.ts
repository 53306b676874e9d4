// The events that a figure sends.

/** Each event bubbles, and has this as its `detail`. */
export interface FigureEvents {
  "kinelab-load": { title: string };
  "kinelab-error": { message: string };
  "kinelab-change": null;
  "kinelab-play": null;
  "kinelab-pause": null;
  "kinelab-time": { time: number };
  "kinelab-halt": { message: string };
  "kinelab-stop": { time: number };
}

export const EVENTS: (keyof FigureEvents)[] = [
  "kinelab-load",
  "kinelab-error",
  "kinelab-change",
  "kinelab-play",
  "kinelab-pause",
  "kinelab-time",
  "kinelab-halt",
  "kinelab-stop",
];
