// The events that a figure sends.

/** The `detail` of each event that a figure sends, by the event's type. Every event bubbles. */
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
