// <kinelab-slider path="springs.0.stiffness" min="1" max="100">: a control inside a sentence.

import type { Control } from "../engine/readouts";
import type { Simulation } from "../figure/simulation";
import { type ControlView, controlView } from "../ui/control";
import { InlineElement } from "./inline-element";

export class KinelabSlider extends InlineElement {
  static readonly observedAttributes: string[] = ["for", "path", "label", "min", "max", "log"];

  /** @internal */
  protected readonly topic = "change";
  #view?: ControlView;

  /** @internal */
  protected render(simulation: Simulation, isFresh: boolean): Node {
    const control = this.#control(simulation);
    const set = (value: unknown): boolean => {
      const wasTaken = simulation.editor.slide(control.path, value);
      if (wasTaken && this.hasAttribute("restart")) simulation.playback.reset();
      return wasTaken;
    };
    if (isFresh || !this.#view) this.#view = controlView(control, set, simulation.about?.methods);
    this.#view.update(control);
    return this.#view.element;
  }

  /** The control that the attributes describe. What they leave out comes from the scene's control on that path, if any. */
  #control(simulation: Simulation): Control {
    const [path = "", label, min, max, log] = ["path", "label", "min", "max", "log"].map(
      (name) => this.getAttribute(name) ?? undefined,
    );
    const declared = simulation.about?.controls.find((control) => control.path === path);
    const range =
      declared && "min" in declared && !min && !max
        ? { min: declared.min, max: declared.max, log: declared.log }
        : { min, max };
    return simulation.control({
      path,
      label: label ?? declared?.label,
      ...range,
      ...(log === undefined ? {} : { log: log !== "false" }),
    });
  }
}
