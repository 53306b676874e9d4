// One draft while it is open in this tab: what was last asked to be stored, and how far that has got.

import type { HeldFile } from "../figure/scene-files";
import { askToPersist, type Draft, isStored, randomName, saveDraft, type WholeDraft } from "./drafts";

export type Contents = Pick<Draft, "scene" | "text" | "title" | "isListed"> & { files: HeldFile[] };

/** How far a draft is stored. "refused" means that the browser would not store it, and "deleted" that the user removed it. */
export type StorageState = "saving" | "kept" | "refused" | "deleted";

const areEqual = (a: Contents, b: Contents): boolean =>
  a.scene === b.scene &&
  a.text === b.text &&
  a.isListed === b.isListed &&
  a.files.length === b.files.length &&
  a.files.every((file, index) => file === b.files[index]);

export class OpenDraft {
  storage: StorageState;
  /** Whether another tab had changed the draft, so that this one went on as a copy. */
  isCopy = false;
  /** Whether the browser has agreed not to clear its storage when it is short of space. */
  isPersistent = false;
  private isQueued = false;

  /** `changed` is called when `storage` or the id may have changed. */
  private constructor(
    public record: Draft,
    private contents: Contents | undefined,
    private readonly changed: () => void,
  ) {
    this.storage = !contents ? "saving" : isStored(record.id) ? "kept" : "refused";
  }

  /** A draft that has not been stored yet. */
  static blank(fileName: string, changed: () => void): OpenDraft {
    const blank = { version: 2, revision: "", title: "", saved: 0, isListed: false, scene: "", text: "" } as const;
    return new OpenDraft({ ...blank, id: randomName(), fileName }, undefined, changed);
  }

  /** A stored draft that has just been opened as `contents`. Opening it writes nothing. */
  static resumed(record: Draft, contents: Contents, changed: () => void): OpenDraft {
    const draft = new OpenDraft(record, contents, changed);
    if (record.isListed) draft.askToPersist();
    return draft;
  }

  get isListed(): boolean {
    return this.contents?.isListed ?? false;
  }

  /** Stores the contents if they are new. Of several that wait for the store, only the last is written. */
  save(contents: Contents): void {
    if (this.contents && areEqual(contents, this.contents)) return;
    if (contents.isListed && !this.isListed) this.askToPersist();
    this.contents = contents;
    // A store that refuses would otherwise seem to be saving at each edit.
    if (this.storage !== "refused") this.storage = "saving";
    this.changed();
    if (this.isQueued) return;
    this.isQueued = true;
    const latest = (): WholeDraft => {
      this.isQueued = false;
      const { files, ...written } = this.contents ?? contents;
      return { draft: { ...this.record, ...written, saved: Date.now() }, files };
    };
    saveDraft(latest, ({ draft, isStored }) => {
      this.isCopy ||= draft.id !== this.record.id;
      this.record = draft;
      this.storage = !isStored ? "refused" : this.isQueued ? "saving" : "kept";
      this.changed();
    });
  }

  private async askToPersist(): Promise<void> {
    this.isPersistent = await askToPersist().catch(() => false);
    this.changed();
  }
}
