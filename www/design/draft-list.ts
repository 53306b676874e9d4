// The drafts, at the top of the scene list.

import { button, h, setChildren, setText } from "../ui/dom";
import { iconButton } from "../ui/icons";
import { type Draft, deleteDraft, isStored } from "./drafts";

interface Row {
  element: HTMLElement;
  show(draft: Draft): void;
}

function row(id: string, open: (id: string) => void): Row {
  const title = h("span");
  const note = h("small");
  const opener = button({ value: id }, () => open(id), h("span", {}, title, note));
  const drop = (): unknown => confirm(`Delete the draft "${title.textContent}" for good?`) && deleteDraft(id);
  const bin = iconButton("trash", "", drop);
  const show = (draft: Draft): void => {
    const name = draft.title || "Untitled scene";
    const saved = new Date(draft.saved).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
    setText(title, name);
    setText(note, isStored(id) ? saved : "Only until this tab closes");
    opener.ariaLabel = name;
    opener.title = note.textContent ?? "";
    bin.ariaLabel = bin.title = `Delete the draft ${name}`;
  };
  return { element: h("div", { class: "draft" }, opener, bin), show };
}

/** The list of drafts. A row stays the same element when its draft is saved again, so that a save does not swallow a click. */
export class DraftList {
  readonly element = h("div", { class: "contents" });
  private readonly heading = h("h2", {}, "Your drafts");
  private rows = new Map<string, Row>();

  constructor(private readonly open: (id: string) => void) {}

  show(drafts: Draft[]): void {
    const isInOrder = drafts.map(({ id }) => id).join() === [...this.rows.keys()].join();
    this.rows = new Map(drafts.map(({ id }) => [id, this.rows.get(id) ?? row(id, this.open)]));
    for (const draft of drafts) this.rows.get(draft.id)?.show(draft);
    const rows = [...this.rows.values()].map(({ element }) => element);
    if (!isInOrder) setChildren(this.element, [rows.length > 0 && this.heading, ...rows]);
  }
}
