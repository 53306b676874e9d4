// The one script that a page needs. It defines the elements, which load the engine when the first is used.

import { KinelabFigure } from "./figure/element";
import { canBuildFigures, UnsupportedFigure } from "./figure/unsupported";
import { KinelabSlider } from "./inline/slider";
import { KinelabValue } from "./inline/value";

export type { BodyState, Energy, Ledger, Snapshot } from "./engine/readouts";
export type { Renderer } from "./figure/element";
export type { FigureEvents } from "./figure/events";
export type { Scene } from "./generated/scene";
export { KinelabFigure, KinelabSlider, KinelabValue };

declare global {
  interface HTMLElementTagNameMap {
    "kinelab-figure": KinelabFigure;
    "kinelab-slider": KinelabSlider;
    "kinelab-value": KinelabValue;
  }
}

// Notes that are pieced together often bring the script more than once.
if (!customElements.get("kinelab-figure")) {
  if (canBuildFigures()) {
    customElements.define("kinelab-figure", KinelabFigure);
    customElements.define("kinelab-slider", KinelabSlider);
    customElements.define("kinelab-value", KinelabValue);
  } else {
    customElements.define("kinelab-figure", UnsupportedFigure);
  }
}
