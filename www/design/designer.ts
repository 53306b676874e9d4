// Design mode's state: the author's text, the selection and the history. It knows nothing of the DOM.
//
// The text is the document. An edit in the picture is made on the scene's JSON, and the engine writes the difference into the text.

import { importCourse } from "../engine/loader";
import type { Json, Mistake, ParsedScene, Shape } from "../engine/readouts";
import type { Vector } from "../engine/types";
import { messageOf } from "../figure/messages";
import type { Simulation } from "../figure/simulation";
import { type Path, singular } from "./declarations";
import { type Item, SceneDocument } from "./edits";
import { History, type State } from "./history";
import { Projection } from "./projection";
import { References } from "./references";
import { add, centreOf, minus, roundTo, times } from "./vectors";

/** A valid text, and the scene that it describes. */
export interface Reading {
  /** The history that the text belongs to, which tells one opened scene from another. */
  history: History;
  text: string;
  written: SceneDocument;
  /** The scene with numbers in place of its formulas. */
  evaluated: SceneDocument;
}

export const NEW_SCENE = `{
  "version": 1,
  "title": "My scene",
  "view": { "frame": { "min": [-3, -2, 0], "max": [3, 2, 0] } }
}
`;

export const isCourseText = (text: string): boolean => text.trimStart().startsWith("<");

export class Designer {
  isOn = false;
  /** The selected item. With none, the panel shows the properties of the scene itself. */
  selected?: Item;
  /** Whether drags snap to round values. */
  snaps = true;
  /** What is wrong with the text in the Source tab. */
  mistake?: Mistake;
  /** The states that Undo and Redo go through. There are none until the scene has been in design mode. */
  history?: History;
  /** A few words for each item that the last edit deleted besides the item that was chosen. */
  losses: string[] = [];

  private format?: Shape;
  private lastReading?: Reading;
  private isEditing = false;

  constructor(readonly simulation: Simulation) {
    simulation.on("load", () => {
      this.history = this.mistake = this.lastReading = undefined;
      this.losses = [];
      this.setMode(false);
    });
    // An ordinary slider is an edit too.
    simulation.on("change", () => this.isEditing || this.noteEngineText());
    // A mesh that the text names may be found later.
    simulation.on("files", () => this.history && this.restore(this.history.present));
  }

  get projection(): Projection | undefined {
    return (
      this.simulation.about && this.simulation.core && new Projection(JSON.parse(this.simulation.core.cameraView()))
    );
  }

  /** The last valid text, and its scene. */
  get reading(): Reading | undefined {
    const { history } = this;
    const { engine } = this.simulation;
    if (!history || !engine) return undefined;
    const text = history.present.scene;
    if (text !== this.lastReading?.text) {
      const format: Shape = this.format ?? JSON.parse(engine.declarations());
      const { written, evaluated }: ParsedScene = JSON.parse(engine.readScene(text));
      this.format = format;
      this.lastReading = {
        history,
        text,
        written: new SceneDocument(format, written),
        evaluated: new SceneDocument(format, evaluated),
      };
    }
    return this.lastReading;
  }

  get document(): SceneDocument | undefined {
    return this.reading?.written;
  }

  get evaluated(): SceneDocument | undefined {
    return this.reading?.evaluated;
  }

  setMode(isOn: boolean): void {
    const { core, about } = this.simulation;
    if (!core || !about || isOn === this.isOn) return;
    this.isOn = isOn;
    this.selected = undefined;
    if (isOn && !this.history) {
      const text = core.text();
      this.history = new History({ scene: text, text });
      this.mistake = this.run(text);
    }
    if (isOn) this.holdStill();
    else if (this.history?.hasChanged) core.reframe();
    core.design(isOn, "", 0);
    this.simulation.refresh("change");
    this.simulation.emit("design");
  }

  /** Goes into design mode on a draft whose last valid scene is open. `text` is what the draft's Source tab held. */
  resume(text: string): void {
    this.setMode(true);
    if (this.history) this.restore({ scene: this.history.present.scene, text });
  }

  /** Pauses at time 0 if the scene has a free body, since bodies are edited where they start. Particles are better seen moving. */
  holdStill(): void {
    if (!this.evaluated?.items("bodies").some(({ fixed }) => !fixed)) return;
    this.simulation.playback.request(false);
    if (this.simulation.status?.steps) this.simulation.playback.reset();
  }

  select(item?: Item): void {
    this.selected =
      item && this.document?.items(item.list)[item.index] ? { list: item.list, index: item.index } : undefined;
    this.simulation.core?.design(this.isOn, this.selected?.list ?? "", this.selected?.index ?? 0);
    this.simulation.emit("design");
  }

  /** Takes note of what a control has written into the text. Text that has a mistake is never written over. */
  private noteEngineText(): void {
    const scene = this.history && this.simulation.about && this.simulation.core?.text();
    if (!this.history || !scene || scene === this.history.present.scene) return;
    this.history.record({ scene, text: this.mistake ? this.history.present.text : scene });
    this.losses = [];
    this.select(this.selected);
  }

  /** Has the engine run a text, and returns the text's mistake if it cannot. */
  private run(text: string): Mistake | undefined {
    this.isEditing = true;
    try {
      return this.simulation.editor.edit(text);
    } finally {
      this.isEditing = false;
    }
  }

  /** Runs a text from the Source tab if it is valid, and returns the state that results. */
  private tryText(text: string, lastValid: string): State {
    if (isCourseText(text)) {
      this.mistake ??= { path: "", line: null, message: "This course file is still being read." };
      this.convert(text);
    } else this.mistake = this.run(text);
    return { scene: this.mistake ? lastValid : text, text };
  }

  /** Runs a course file that is in the Source tab. It stays there as it is, until an edit in the picture makes it JSON. */
  private async convert(text: string): Promise<void> {
    const outcome = await importCourse(new TextEncoder().encode(text), "").then(
      (imported) => ({ imported }),
      (error: unknown) => ({ error }),
    );
    const { history } = this;
    if (history?.present.text !== text) return;
    try {
      if ("error" in outcome) throw outcome.error;
      const scene = this.simulation.engine?.importedText(outcome.imported) ?? "";
      this.mistake = this.run(scene);
      if (!this.mistake) this.makePresent({ scene, text }, "amend");
    } catch (error) {
      const [, line, message = ""] = /^(?:line (\d+): )?(.*)/s.exec(messageOf(error)) ?? [];
      this.mistake = { path: "", line: line ? Number(line) : null, message };
    }
    this.select(this.selected);
  }

  /** Makes a state that the engine is running the present one. */
  private makePresent(state: State, how: "record" | "amend"): void {
    // The frame of an empty scene would not suit one that has been pasted or mended.
    const isFirstScene = this.history?.present.scene === NEW_SCENE && state.scene !== NEW_SCENE;
    this.history?.[how](state);
    if (isFirstScene) this.simulation.core?.reframe();
  }

  /** Whether the scene may be changed other than by typing. While the text has a mistake it may not, and the user is told so. */
  mayChange(): boolean {
    if (this.mistake)
      this.simulation.messages.report("The source has a mistake. Mend it, or go back, in the Source tab.");
    return !this.mistake;
  }

  /**
   * Tries a change, and says whether the scene took it. What `change` returns is selected, and what it throws is shown.
   * A drag makes each of its changes `from` the scene as it was when the drag began.
   */
  edit(change: (scene: SceneDocument, references: References) => unknown, from = this.reading): boolean {
    const { engine } = this.simulation;
    // A drag may outlast the scene that it began in.
    if (!from || !engine || from.history !== this.history || !this.mayChange()) return false;
    try {
      const scene = from.written.copy();
      const references = new References(
        scene,
        (formula) => JSON.parse(engine.formulaTokens(formula)),
        this.simulation.about?.quantities ?? [],
      );
      const made = change(scene, references) as Item | undefined;
      const text = engine.rewrite(from.text, JSON.stringify(from.written.scene), JSON.stringify(scene.scene));
      const mistake = this.run(text);
      if (mistake) throw new Error(mistake.path ? `${mistake.path}: ${mistake.message}` : mistake.message);
      this.history?.record({ scene: text, text });
      this.losses = references.losses;
      this.simulation.messages.report("");
      this.select(made ?? this.selected);
      return true;
    } catch (error) {
      this.simulation.messages.report(error);
      this.select(this.selected);
      return false;
    }
  }

  set(path: Path, value: Json | undefined): boolean {
    const isRenaming = path.at(-1) === "id" && typeof value === "string";
    return this.edit((scene, references) =>
      isRenaming ? references.rename(path.slice(0, -1), value.trim()) : scene.set(path, value),
    );
  }

  /** Takes the text of the Source tab as an edit. */
  type(text: string): void {
    if (!this.history) return;
    this.makePresent(this.tryText(text, this.history.present.scene), "record");
    this.losses = [];
    this.simulation.messages.report("");
    this.select(this.selected);
  }

  private restore({ scene, text }: State): void {
    this.mistake = this.run(scene);
    if (text !== scene) this.makePresent(this.tryText(text, scene), "amend");
    this.select(this.selected);
  }

  /** Moves through the history: an undo with −1, and a redo with 1. */
  moveInHistory(by: number): void {
    if (!this.history?.can(by)) return;
    this.losses = [];
    this.simulation.messages.report("");
    this.restore(this.history.move(by));
  }

  /** A place near the middle of the picture where nothing is yet. */
  private freePlace(projection: Projection): Vector {
    const scene = this.evaluated;
    const taken = ["bodies", "groups", "forces", "obstacles"].flatMap((list) =>
      (scene?.items(list) ?? [])
        .slice(-100)
        .flatMap((_, index) => scene?.places({ list, index }).map(([, at]) => at) ?? []),
    );
    // The candidates lie on a spiral that advances by about the golden angle, and so spread evenly.
    for (let attempt = 0; ; attempt++) {
      const radius = 0.13 * projection.view.size * Math.sqrt(attempt);
      const angle = 2.4 * attempt;
      const offset = add(
        times(projection.view.right, radius * Math.cos(angle)),
        times(projection.view.up, 0.7 * radius * Math.sin(angle)),
      );
      const place = add(projection.view.centre, projection.flattened(offset)).map((value) =>
        roundTo(value, projection.snap),
      ) as Vector;
      if (attempt > 12 || taken.every((at) => Math.hypot(...minus(at, place)) > 0.07 * projection.view.size))
        return place;
    }
  }

  add(list: string, type?: string): void {
    const projection = this.projection;
    const bodies = this.document?.items("bodies").length ?? 0;
    if (!projection) return;
    const first = this.selected?.list === "bodies" ? this.selected.index : bodies - 1;
    const joins = list === "springs" || list === "rods";
    if (joins && bodies < 2) this.simulation.messages.report(`A ${singular(list)} joins two bodies. Add those first.`);
    else if (joins) this.join(first, (first + bodies - 1) % bodies, list);
    else {
      this.edit((scene) => {
        const item = scene.add(list, type, 10 ** Math.round(Math.log10(projection.view.size / 7)));
        const places = scene.places(item);
        // What has an example for its place, as a floor does, is put about the middle whatever is there.
        const isPlaced = places.some(([path]) => path.length < 4 && scene.find(path)?.isWritten);
        scene.shift(
          places,
          isPlaced
            ? (projection.view.centre.map((at) => roundTo(at, projection.snap)) as Vector)
            : this.freePlace(projection),
        );
        return item;
      });
    }
    if (list === "groups") this.simulation.playback.request(true);
    this.holdStill();
  }

  duplicate(): void {
    const item = this.selected;
    const projection = this.projection;
    const places = item && this.evaluated?.places(item);
    if (!item || !projection || !places) return;
    const step = projection
      .flattened(times(projection.view.right, 0.08 * projection.view.size))
      .map((by) => roundTo(by, projection.snap)) as Vector;
    this.edit((scene) => {
      const copy = scene.duplicate(item);
      scene.shift(
        places.map(([[, , ...rest], at]) => [[copy.list, copy.index, ...rest], at]),
        step,
      );
      return copy;
    });
  }

  /** Joins two bodies by a spring or a rod. They get ids if they have none. */
  join(first: number, second: number, list = "springs"): void {
    this.edit((scene, references) => {
      const between = [first, second].map((index) => {
        if (scene.items("bodies")[index]?.id === undefined)
          references.rename(["bodies", index], scene.freshId("body", "bodies"));
        return scene.nameOf({ list: "bodies", index });
      });
      const joint = scene.add(list, undefined);
      scene.set([list, joint.index, "between"], between);
      return joint;
    });
  }

  /** Deletes the record at a path, or else the selected item, with whatever cannot do without it. */
  remove(path?: Path): void {
    const target = path ?? (this.selected && [this.selected.list, this.selected.index]);
    if (target && this.edit((_, references) => references.remove(target)) && !path) this.select();
  }

  /** The centre of the selected item's handles, and the positions in the item that move with them. */
  handlePlaces(): { centre: Vector; places: [Path, Vector][] } | undefined {
    const places = (this.selected && this.evaluated?.places(this.selected)) ?? [];
    return places.length > 0
      ? { centre: this.projection?.view.marker ?? centreOf(places.map(([, at]) => at)), places }
      : undefined;
  }
}
