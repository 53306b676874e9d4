// The editor of an orientation: an angle in degrees and an axis, whichever form the scene writes it in.

import type { Json } from "../engine/readouts";
import type { NumberControl } from "../engine/types";
import { controlView } from "../ui/control";
import { DEGREE } from "../ui/degrees";
import { h } from "../ui/dom";
import { brief } from "../ui/numbers";
import { isMembers, type Path } from "./declarations";
import type { Designer } from "./designer";
import type { SceneDocument } from "./edits";
import { type AxisAngle, axisAngleOf, orientationOf } from "./rotation";
import { folder, group, type View } from "./views";

interface OrientationView {
  angle: View;
  axis: View;
  /** Rewrites the orientation as the same rotation, by its axis and its angle in degrees. */
  writeAsAxisAngle(scene: SceneDocument): void;
}

export function orientationView(designer: Designer, path: Path): OrientationView {
  const rotation = (): AxisAngle => axisAngleOf(designer.evaluated?.find(path)?.value ?? {});
  const writeAsAxisAngle = (scene: SceneDocument): void => {
    if (!isMembers(scene.find(path)?.value)) scene.set(path, orientationOf(rotation()));
    else if (!formulaAt(["angle"])) scene.set([...path, "angle"], orientationOf(rotation()).angle);
  };
  const set = (part: Path, value: Json | undefined): boolean =>
    designer.edit((scene) => {
      writeAsAxisAngle(scene);
      scene.set([...path, ...part], value);
    });
  const formulaAt = (part: Path): string | undefined => {
    const written = designer.document?.find([...path, ...part])?.value;
    return typeof written === "string" ? written : undefined;
  };
  const control = (label: string, help: string, end: number, value: number): NumberControl => ({
    ...{ kind: "number", id: null, path: "", label, help, unit: "", restarts: true },
    ...{ value, min: -end, max: end, log: false, isInteger: false, isInDegrees: false },
  });

  const help = "How far it is turned, anticlockwise as seen from the tip of its axis.";
  const angleControl = (): NumberControl => ({
    ...control("Angle", help, Math.PI, rotation().degrees * DEGREE),
    isInDegrees: true,
  });
  const angle = controlView(angleControl(), (written) => set(["angle"], (written || undefined) as Json | undefined));
  const updateAngle = (): void => angle.update(angleControl(), formulaAt(["angle"]));

  const component = (index: 0 | 1 | 2): View => {
    const name = "xyz".charAt(index);
    const describe = (): NumberControl =>
      control(name, "The direction that it is turned about.", 1, rotation().axis[index]);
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
    rotation()
      .axis.map((value) => brief(value, 3))
      .join(", ");
  return {
    angle: { element: angle.element, update: updateAngle },
    axis: group(h("div", { class: "property" }), [folder("Turned about", false, components, gist)]),
    writeAsAxisAngle,
  };
}
