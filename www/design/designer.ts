// Design mode's state: the scene as it is edited, the selection, the history and the draft. It knows nothing of the DOM.

import type { Vector } from "../engine/readouts";
import type { Simulation } from "../figure/simulation";
import { type Json, type Path, type Shape, singular } from "./declarations";
import { type Draft, saveDraft } from "./drafts";
import { type Item, SceneDocument } from "./edits";
import { History, type State } from "./history";
import { add, centreOf, minus, roundTo, Sight, times } from "./sight";

interface Mistake {
  path: string;
  line: number | null;
  message: string;
}

export const NEW_SCENE = JSON.stringify({
  version: 1,
  title: "My scene",
  view: { frame: { min: [-3, -2, 0], max: [3, 2, 0] } },
});

export class Designer {
  isOn = false;
  /** Without one, the scene itself is. */
  selected?: Item;
  snaps = true;
  /** What is wrong with the source text. */
  mistake?: Mistake;
  /** Whether the draft is in storage. It is not known before the first edit. */
  isKept?: boolean;
  draftId?: string;
  /** These two are there once the scene has been in design mode. */
  document?: SceneDocument;
  history?: History;

  private format?: Shape;
  private isEditing = false;

  constructor(readonly simulation: Simulation) {
    simulation.on("load", () => {
      this.document = this.history = this.draftId = this.isKept = this.mistake = undefined;
      this.setMode(false);
    });
    // An ordinary slider is an edit too.
    simulation.on("change", () => this.isEditing || this.note());
  }

  get sight(): Sight | undefined {
    return this.simulation.about && this.simulation.core && new Sight(JSON.parse(this.simulation.core.sight()));
  }

  /** The scene with numbers in place of its formulas. */
  get workedOut(): SceneDocument | undefined {
    return this.format && new SceneDocument(this.format, JSON.parse(this.simulation.core?.workedOut() ?? "{}"));
  }

  setMode(isOn: boolean): void {
    const { core, engine, about } = this.simulation;
    if (!core || !engine || !about || isOn === this.isOn) return;
    [this.isOn, this.selected] = [isOn, undefined];
    if (isOn) {
      this.format ??= JSON.parse(engine.declarations());
      this.history ??= new History({ scene: core.source(), text: core.source() });
      this.read();
      this.holdStill();
    } else if (this.draftId) core.reframe();
    core.design(isOn, "", 0);
    this.simulation.refresh("change");
    this.simulation.emit("design");
  }

  /** Bodies are edited where they start, so they must be seen there. Particles are better seen in motion. */
  holdStill(): void {
    if (!this.workedOut?.items("bodies").some(({ fixed }) => !fixed)) return;
    this.simulation.setPlaying(false);
    if (this.simulation.status?.steps) this.simulation.reset();
  }

  select(item?: Item): void {
    this.selected =
      item && this.document?.items(item.list)[item.index] ? { list: item.list, index: item.index } : undefined;
    this.simulation.core?.design(this.isOn, this.selected?.list ?? "", this.selected?.index ?? 0);
    this.simulation.emit("design");
  }

  private read(): string {
    const scene = this.simulation.core?.source() ?? "{}";
    this.document = this.format && new SceneDocument(this.format, JSON.parse(scene));
    return scene;
  }

  /** Takes note of the scene as the engine now has it. Text that is not yet a scene is never written over. */
  private note(typed?: string): void {
    if (!this.history || !this.simulation.about) return;
    const [before, scene] = [this.history.present, this.read()];
    this.history.record({ scene, text: typed ?? (this.mistake || scene === before.scene ? before.text : scene) });
    if (this.history.present !== before) this.keep();
  }

  private keep(): void {
    this.draftId ??= Date.now().toString(36) + Math.random().toString(36).slice(2, 6);
    this.isKept = this.history && saveDraft(this.draftId, this.simulation.about?.title ?? "", this.history.present);
    this.select(this.selected);
  }

  private adopt(text: string): Mistake | undefined {
    this.isEditing = true;
    const mistake = this.simulation.edit(text);
    this.isEditing = false;
    return mistake ? JSON.parse(mistake) : undefined;
  }

  /** Tries a change. What `change` returns is selected, and `mend` may answer a mistake with a further change. */
  edit(change: (scene: SceneDocument) => unknown, mend?: (scene: SceneDocument, path: Path) => boolean): boolean {
    const scene = this.document?.copy();
    // Mending the text would otherwise take back all that was done meanwhile.
    if (this.mistake) this.simulation.report("The source has a mistake. Mend it, or go back, in the Source tab.");
    if (!scene || this.mistake) return false;
    const [made, attempt] = [change(scene), (): Mistake | undefined => this.adopt(JSON.stringify(scene.scene))];
    let mistake = attempt();
    while (mistake && mend?.(scene, mistake.path.split("."))) mistake = attempt();
    this.simulation.report(mistake ? `${mistake.path}: ${mistake.message}` : "");
    if (!mistake) this.note();
    this.select(!mistake && made ? (made as Item) : this.selected);
    return !mistake;
  }

  set(path: Path, value: Json | undefined): boolean {
    const [list, index, key] = path;
    const isRenaming = key === "id" && typeof value === "string";
    const item = { list: String(list), index: Number(index) };
    return this.edit((scene) => (isRenaming ? scene.rename(item, value) : scene.set(path, value)));
  }

  /** Takes what is in the source tab. */
  type(text: string): void {
    this.mistake = this.adopt(text);
    this.simulation.report("");
    this.note(text);
    this.select(this.selected);
  }

  private restore({ scene, text }: State): void {
    // A draft's scene may need a newer release. It then stays as text, with its mistake.
    this.mistake = this.adopt(scene);
    if (text !== scene) this.mistake = this.adopt(text);
    this.read();
  }

  /** Undoes with −1, and redoes with 1. */
  travel(by: number): void {
    if (!this.history?.can(by)) return;
    this.restore(this.history.move(by));
    this.simulation.report("");
    this.keep();
  }

  resume(draft: Draft): void {
    this.setMode(true);
    this.restore(draft);
    [this.history, this.draftId, this.isKept] = [new History({ scene: this.read(), text: draft.text }), draft.id, true];
    this.simulation.core?.reframe();
    this.holdStill();
    this.select();
  }

  /** A place near the middle of the picture where nothing is yet. */
  private freePlace(sight: Sight): Vector {
    const scene = this.workedOut;
    const taken = ["bodies", "groups", "forces", "obstacles"].flatMap((list) =>
      (scene?.items(list) ?? [])
        .slice(-100)
        .flatMap((_, index) => scene?.places({ list, index }).map(([, at]) => at) ?? []),
    );
    for (let turn = 0; ; turn++) {
      const [reach, angle] = [0.13 * sight.size * Math.sqrt(turn), 2.4 * turn];
      const offset = add(times(sight.right, reach * Math.cos(angle)), times(sight.up, 0.7 * reach * Math.sin(angle)));
      const place = add(sight.centre, sight.flattened(offset)).map((value) => roundTo(value, sight.snap)) as Vector;
      if (turn > 12 || taken.every((at) => Math.hypot(...minus(at, place)) > 0.07 * sight.size)) return place;
    }
  }

  add(list: string, type?: string): void {
    const [sight, bodies] = [this.sight, this.document?.items("bodies").length ?? 0];
    if (!sight) return;
    const first = this.selected?.list === "bodies" ? this.selected.index : bodies - 1;
    const joins = list === "springs" || list === "rods";
    if (joins && bodies < 2) this.simulation.report(`A ${singular(list)} joins two bodies. Add those first.`);
    else if (joins) this.edit((scene) => scene.join(first, (first + bodies - 1) % bodies, list));
    else {
      this.edit((scene) => {
        const item = scene.add(list, type, 10 ** Math.round(Math.log10(sight.size / 7)));
        const places = scene.places(item);
        // What has an example for its place, as a floor does, is put about the middle whatever is there.
        const isPlaced = places.some(([path]) => path.length < 4 && scene.find(path)?.isWritten);
        scene.shift(
          places,
          isPlaced ? (sight.centre.map((at) => roundTo(at, sight.snap)) as Vector) : this.freePlace(sight),
        );
        return item;
      });
    }
    if (list === "groups") this.simulation.setPlaying(true);
    this.holdStill();
  }

  duplicate(): void {
    const [item, sight] = [this.selected, this.sight];
    const places = item && this.workedOut?.places(item);
    if (!item || !sight || !places) return;
    const step = sight.flattened(times(sight.right, 0.08 * sight.size)).map((by) => roundTo(by, sight.snap)) as Vector;
    this.edit((scene) => {
      const twin = scene.duplicate(item);
      scene.shift(
        places.map(([[, , ...rest], at]) => [[twin.list, twin.index, ...rest], at]),
        step,
      );
      return twin;
    });
  }

  /** Plots and conditions that were about it go with it. */
  remove(item = this.selected): void {
    const dropDependant = (scene: SceneDocument, [part, index]: Path): boolean => {
      const isDependant =
        ["plots", "histograms", "measurements", "controls", "stop"].includes(String(part)) && scene.scene[part ?? ""];
      if (isDependant) scene.set(part === "stop" ? [part] : [String(part), Number(index)], undefined);
      return Boolean(isDependant);
    };
    const wasSelected = item === this.selected;
    if (item && this.edit((scene) => scene.remove(item), dropDependant) && wasSelected) this.select();
  }

  /** Where the selected item's handles are, and the places that move with them. */
  handhold(): { centre: Vector; places: [Path, Vector][] } | undefined {
    const places = (this.selected && this.workedOut?.places(this.selected)) ?? [];
    return places.length > 0
      ? { centre: this.sight?.marker ?? centreOf(places.map(([, at]) => at)), places }
      : undefined;
  }
}
