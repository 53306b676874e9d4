// Drafts, in the browser's storage. Each has a key of its own, so that two tabs do not write over each other's.

import type { State } from "./history";

/** Later releases must go on reading this. */
export interface Draft extends State {
  version: 1;
  id: string;
  title: string;
  /** When it was last changed, in milliseconds since 1970. */
  saved: number;
}

const PREFIX = "kinelab-draft:";

/** Storage may be forbidden, or full. */
function guarded<T>(action: (storage: Storage) => T): T | undefined {
  try {
    return action(localStorage);
  } catch {
    return undefined;
  }
}

export function readDraft(id: unknown): Draft | undefined {
  const draft = guarded((storage) => JSON.parse(storage.getItem(PREFIX + id) ?? "null"));
  return draft?.version === 1 && typeof draft.scene === "string" && typeof draft.text === "string" ? draft : undefined;
}

/** The newest first. */
export function allDrafts(): Draft[] {
  const keys = (guarded(Object.keys) ?? []).filter((key) => key.startsWith(PREFIX));
  return keys.flatMap((key) => readDraft(key.slice(PREFIX.length)) ?? []).sort((a, b) => b.saved - a.saved);
}

/** Says whether it could. */
export function saveDraft(id: string, title: string, state: State): boolean {
  const draft: Draft = { version: 1, id, title, saved: Date.now(), ...state };
  const save = (storage: Storage): boolean => {
    storage.setItem(PREFIX + id, JSON.stringify(draft));
    return true;
  };
  return guarded(save) ?? false;
}

export const dropDraft = (id: string): void => guarded((storage) => storage.removeItem(PREFIX + id));
