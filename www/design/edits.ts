// What an author can do to a scene, as changes to its JSON. The engine then checks the result.

import type { Vector } from "../engine/readouts";
import {
  descend,
  type Field,
  type Found,
  fieldsOf,
  freshId,
  isMembers,
  itemsOf,
  type Json,
  type Members,
  membersOf,
  type Path,
  type Shape,
  singular,
  starter,
} from "./declarations";

export interface Item {
  list: string;
  index: number;
}

/** Bodies and groups draw their ids from one pool. */
const pool = (list: string): string[] => (list === "bodies" || list === "groups" ? ["bodies", "groups"] : [list]);

/** Drops the noise in the last digits of a sum. */
export const tidy = (value: number): number => Number(value.toPrecision(12));

export class SceneDocument {
  constructor(
    readonly format: Shape,
    readonly scene: Members,
  ) {}

  copy(): SceneDocument {
    return new SceneDocument(this.format, structuredClone(this.scene));
  }

  find(path: Path): Found | undefined {
    const top: Found = { shape: this.format, value: this.scene, isWritten: true };
    return path.reduce<Found | undefined>((found, step) => found && descend(found, step), top);
  }

  items(list: string): Members[] {
    return itemsOf(this.scene, list);
  }

  /** What other items call it. */
  nameOf({ list, index }: Item): string {
    return String(this.items(list)[index]?.id ?? `${list}.${index}`);
  }

  /** A path as the engine and links write it, with ids and axes. */
  dotted(path: Path): string {
    const name = (step: string | number, depth: number): unknown => {
      if (typeof step === "string") return step;
      const { shape, value } = this.find(path.slice(0, depth)) ?? {};
      const isVector = shape?.kind === "tuple" && shape.length === 3 && shape.item.kind === "number";
      return isVector ? "xyz"[step] : (membersOf(Array.isArray(value) && value[step]).id ?? step);
    };
    return path.map(name).join(".");
  }

  /** Writes out the defaults on the way. Nothing takes a key or an item away. */
  set(path: Path, value: Json | undefined): void {
    const [around, last] = [path.slice(0, -1), path.at(-1) ?? ""];
    const parent = this.find(around);
    if (!parent) return;
    const holder = parent.isWritten ? parent.value : structuredClone(parent.value ?? starter(parent.shape));
    if (value !== undefined && typeof last === "string")
      delete (holder as Members)[this.find(path)?.field?.insteadOf ?? ""];
    if (value !== undefined) (holder as Members)[last] = value;
    else if (Array.isArray(holder)) holder.splice(Number(last), 1);
    else delete (holder as Members)[last];
    if (!parent.isWritten) this.set(around, holder);
  }

  private append(list: string, item: Members): Item {
    this.scene[list] = [...this.items(list), item];
    return { list, index: this.items(list).length - 1 };
  }

  private freshId(stem: string, list: string): string {
    return freshId(
      stem,
      pool(list).flatMap((each) => this.items(each)),
    );
  }

  /** `scale` multiplies the lengths that it starts with. */
  add(list: string, type: string | undefined, scale = 1): Item {
    const id = this.freshId(type ?? singular(list), list);
    const shape = this.find([list, 0])?.shape ?? this.format;
    const item = this.append(list, { ...(type && { type }), id });
    const made = Object.assign(this.items(list)[item.index] ?? {}, starter(shape, type), { id });
    const scaled = (value: Json | undefined): Json =>
      Array.isArray(value) ? value.map(scaled) : typeof value === "number" ? tidy(value * scale) : (value ?? null);
    for (const [path, { field, value, isWritten }] of scale === 1 ? [] : [...this.leaves([list, item.index])]) {
      if (field.unit === "m" && value && (isWritten || path.length === 3)) this.set(path, scaled(value));
    }
    // Simple particles follow a fluid, and bring one if there is none.
    if (type === "tracers") {
      const index = this.items(list).findIndex((other) => other.type === "fluid");
      made.follows = this.nameOf(index < 0 ? this.add(list, "fluid", scale) : { list, index });
    }
    return item;
  }

  duplicate({ list, index }: Item): Item {
    const twin = structuredClone(this.items(list)[index] ?? {});
    if (twin.id !== undefined) twin.id = this.freshId(String(twin.id), list);
    // It feels what its original does.
    for (const [path, { field, shape, value }] of [...this.leaves([])]) {
      const isAmong = Array.isArray(value) && value.includes(this.nameOf({ list, index }));
      if (twin.id && isAmong && shape.kind === "list" && field.names.includes(list))
        this.set(path, [...value, twin.id]);
    }
    return this.append(list, twin);
  }

  /** Joins two bodies by a spring or a rod. They get ids if they have none. */
  join(first: number, second: number, list = "springs"): Item {
    const joint = this.add(list, undefined);
    const ids = [first, second].map((index) => {
      if (this.items("bodies")[index]?.id === undefined)
        this.rename({ list: "bodies", index }, this.freshId("body", "bodies"));
      return this.nameOf({ list: "bodies", index });
    });
    this.set([list, joint.index, "between"], ids);
    return joint;
  }

  /** Each key under a path that has no keys of its own, with what is there. */
  *leaves(path: Path, found = this.find(path)): Generator<[Path, Found & { field: Field }]> {
    if (!found) return;
    const { shape, value, field } = found;
    const holdsRecords = shape.kind === "list" && "fields" in shape.item && Array.isArray(value);
    const steps = holdsRecords ? value.keys() : isMembers(value) && fieldsOf(shape, value).map(({ key }) => key);
    if (!steps && field) yield [path, { ...found, field }];
    for (const step of steps || []) yield* this.leaves([...path, step], descend(found, step));
  }

  /** The points in space that say where an item is. */
  places({ list, index }: Item): [Path, Vector][] {
    return [...this.leaves([list, index])].flatMap(([path, { field, value }]): [Path, Vector][] => {
      if (!field.isPlace || !Array.isArray(value)) return [];
      const points = value as Vector | Vector[];
      return Array.isArray(points[0])
        ? points.map((at, step) => [[...path, step], at as Vector])
        : [[path, points as Vector]];
    });
  }

  /** Moves those places. A component that does not move keeps any formula that it has. */
  shift(places: [Path, Vector][], by: Vector): void {
    for (const [path, place] of places) {
      for (const [axis, value] of place.entries()) if (by[axis]) this.set([...path, axis], tidy(value + by[axis]));
    }
  }

  /** Puts another name, or none, wherever an item is named. What cannot do without the name goes too. */
  private replaceName(list: string, name: string, replacement?: string): void {
    const isIt = (text: unknown): boolean =>
      text === name || (list === "groups" && String(text).startsWith(`${name}/`));
    const renamed = (text: Json): Json => (isIt(text) ? replacement + String(text).slice(name.length) : text);
    const orphans: [string, Members | undefined][] = [];
    for (const [path, { field, shape, value }] of [...this.leaves([])]) {
      if (!field.names.includes(list) || ![value].flat().some(isIt)) continue;
      if (replacement !== undefined) this.set(path, Array.isArray(value) ? value.map(renamed) : renamed(value));
      else if (field.isRequired || path[0] === list)
        orphans.push([String(path[0]), this.items(String(path[0]))[Number(path[1])]]);
      else
        this.set(path, shape.kind === "list" && Array.isArray(value) ? value.filter((text) => !isIt(text)) : undefined);
    }
    for (const [own, orphan] of orphans) {
      const index = this.items(own).indexOf(orphan ?? {});
      if (index >= 0) this.remove({ list: own, index });
    }
  }

  rename(item: Item, id: string): void {
    const [{ list, index }, name] = [item, this.nameOf(item)];
    this.replaceName(list, name, id);
    this.set([list, index, "id"], id);
    for (const control of this.items("controls")) {
      const [label, end] = [String(control.label), ` of ${name}`];
      if (label.endsWith(end)) control.label = `${label.slice(0, -end.length)} of ${id}`;
    }
    // Controls, plots and conditions name it in a path, or by itself before a dot.
    const escaped = name.replace(/\W/g, "\\$&");
    const mention = new RegExp(`(?<![\\w.])(${list}\\.${pool(list).length > 1 ? "|" : ""})${escaped}(?=\\.)`, "g");
    const reworded = (value: Json): Json =>
      Array.isArray(value) ? value.map(reworded) : String(value).replace(mention, (_, start) => start + id);
    for (const part of ["controls", "plots", "measurements", "stop"]) {
      for (const [path, { field, value, isWritten }] of [...this.leaves([part])]) {
        if (isWritten && /^(path|x|y|value|when|stop)$/.test(field.key)) this.set(path, reworded(value));
      }
    }
  }

  /** Takes an item away, with its springs, its brood and its sliders. */
  remove(item: Item): void {
    const [{ list, index }, own] = [item, `${this.dotted([item.list, item.index])}.`];
    const name = this.nameOf(item);
    if (this.scene.controls && list !== "controls") {
      // A path by position must follow its item up the list.
      const follow = (whole: string, place: string): string =>
        Number(place) > index ? `${list}.${Number(place) - 1}.` : whole;
      this.scene.controls = this.items("controls")
        .filter(({ path }) => ![own, `${list}.${index}.`].some((start) => String(path).startsWith(start)))
        .map((control) => ({ ...control, path: String(control.path).replace(RegExp(`^${list}\\.(\\d+)\\.`), follow) }));
    }
    this.set([list, index], undefined);
    this.replaceName(list, name);
    // So must a body that has no id, and goes by its position.
    for (const [later, { id }] of list === "bodies" ? this.items(list).entries() : []) {
      const before = `bodies.${later + 1}`;
      if (
        later >= index &&
        id === undefined &&
        JSON.stringify([this.scene.springs, this.scene.rods]).includes(`"${before}"`)
      ) {
        this.replaceName(list, before, `bodies.${later}`);
      }
    }
  }
}
