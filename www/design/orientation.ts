// The editor of an orientation: an angle in degrees and an axis, whichever form the scene writes it in.

import type { NumberControl } from "../engine/readouts";
import { controlView } from "../ui/control";
import { h } from "../ui/dom";
import { brief } from "../ui/numbers";
import { isMembers, type Json, type Path } from "./declarations";
import type { Designer } from "./designer";
import type { SceneDocument } from "./edits";
import { angleInDegrees, angleOf, orientationOf, type Turn, turnOf } from "./rotation";
import { folder, group, type View } from "./views";

interface OrientationView {
  angle: View;
  axis: View;
  /** Rewrites a quaternion as the same turn, by its axis and its angle. */
  writeAsTurn(scene: SceneDocument): void;
}

export function orientationView(designer: Designer, path: Path): OrientationView {
  const turn = (): Turn => turnOf(designer.workedOut?.find(path)?.value ?? {});
  const writeAsTurn = (scene: SceneDocument): void => {
    if (!isMembers(scene.find(path)?.value)) scene.set(path, orientationOf(turn()));
  };
  const set = (part: Path, value: Json | undefined): boolean =>
    designer.edit((scene) => {
      writeAsTurn(scene);
      scene.set([...path, ...part], value);
    });
  const formulaAt = (part: Path): string | undefined => {
    const written = designer.document?.find([...path, ...part])?.value;
    return typeof written === "string" ? written : undefined;
  };
  const control = (label: string, help: string, unit: string, end: number, value: number): NumberControl => ({
    ...{ kind: "number", id: null, path: "", label, help, unit, restarts: true },
    ...{ value, min: -end, max: end, log: false },
  });

  const angleControl = (): NumberControl =>
    control("Angle", "How far it is turned, anticlockwise as seen from the tip of its axis.", "°", 180, turn().degrees);
  const angle = controlView(angleControl(), (typed) =>
    set(["angle"], typed === "" ? undefined : angleOf(String(typed))),
  );
  const updateAngle = (): void => {
    const formula = formulaAt(["angle"]);
    angle.update(angleControl(), formula && angleInDegrees(formula));
  };

  const component = (index: 0 | 1 | 2): View => {
    const name = "xyz".charAt(index);
    const describe = (): NumberControl =>
      control(name, "The direction that it is turned about.", "", 1, turn().axis[index]);
    const view = controlView(
      describe(),
      (value) => set(["axis", index], (value || 0) as Json),
      {},
      `Axis of the turn ${name}`,
    );
    return {
      element: h("div", { class: "property" }, view.element),
      update: () => view.update(describe(), formulaAt(["axis", index])),
    };
  };
  const components = (): View => group(h("div", { class: "fields" }), [component(0), component(1), component(2)]);
  const gist = (): string =>
    turn()
      .axis.map((value) => brief(value, 3))
      .join(", ");
  return {
    angle: { element: angle.element, update: updateAngle },
    axis: group(h("div", { class: "property" }), [folder("Turned about", false, components, gist)]),
    writeAsTurn,
  };
}
