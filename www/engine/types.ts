// Names for parts of the generated readouts.

import type { Control } from "./readouts";

/** A point or a vector in the scene's space, as x, y and z. */
export type Vector = [number, number, number];

/** A control that is shown as a slider. */
export type NumberControl = Extract<Control, { kind: "number" }>;
