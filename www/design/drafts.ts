// The store of drafts, in the browser's IndexedDB. Later releases must go on reading what it writes.

import { type DBSchema, type IDBPDatabase, openDB } from "idb";
import { once } from "../engine/assets";
import type { HeldFile } from "../figure/scene-files";
import type { State } from "./history";

/** A scene that is being edited, as it is stored. */
export interface Draft extends State {
  version: 2;
  id: string;
  /** A name that changes at each write, so that a tab can tell whether another tab has written since it last did. */
  revision: string;
  title: string;
  /** The time of the last change, in milliseconds since 1970. */
  saved: number;
  /** The name of the file that the scene was opened from, or an empty string. */
  fileName: string;
  /** Whether the draft is in the scene list. A file that was never edited is stored only so that Back and Reload can show it. */
  isListed: boolean;
}

/** A draft with its images and meshes. */
export interface WholeDraft {
  draft: Draft;
  files: HeldFile[];
}

/** The result of writing a draft. */
export interface Outcome {
  /** The draft as it now stands. Its id is new if another tab had written to the old one. */
  draft: Draft;
  isStored: boolean;
}

interface Schema extends DBSchema {
  drafts: { key: string; value: Draft };
  files: { key: [draft: string, path: string]; value: HeldFile };
}
type Database = IDBPDatabase<Schema>;

/** The prefix of the keys in `localStorage` that hold version 1 drafts. A draft's id follows it. */
const VERSION_1_PREFIX = "kinelab-draft:";
/** How many of the drafts that are not listed are kept. */
const MOST_UNLISTED = 8;

export const randomName = (): string => Date.now().toString(36) + Math.random().toString(36).slice(2, 8);

const filesOf = (id: string): IDBKeyRange => IDBKeyRange.bound([id], [id, []]);

/** Drafts that the browser would not store. They last until the tab is closed. */
const unstored = new Map<string, WholeDraft>();
/** The draft that each file in memory is known to be stored with, so that an edit does not write the file again. */
const storedWith = new WeakMap<HeldFile, string>();

export const isStored = (id: string): boolean => !unstored.has(id);

const changes = new EventTarget();
let channel: BroadcastChannel | undefined;

/** Calls a listener whenever the list of drafts has changed, in this tab or another. */
export const watchDrafts = (listener: () => void, signal: AbortSignal): void =>
  changes.addEventListener("change", listener, { signal });

function announce(): void {
  channel?.postMessage(null);
  changes.dispatchEvent(new Event("change"));
}

function version1Drafts(): Draft[] {
  const read = (key: string): Draft[] => {
    try {
      const { version, scene, text, title, saved } = JSON.parse(localStorage.getItem(key) ?? "");
      if (version !== 1 || typeof scene !== "string" || typeof text !== "string") return [];
      const id = key.slice(VERSION_1_PREFIX.length);
      return [{ version: 2, id, revision: `1:${saved}`, title, saved, fileName: "", isListed: true, scene, text }];
    } catch {
      return [];
    }
  };
  try {
    return Object.keys(localStorage).flatMap((key) => (key.startsWith(VERSION_1_PREFIX) ? read(key) : []));
  } catch {
    // A sandboxed frame may not even look.
    return [];
  }
}

/** Moves version 1 drafts into the database. Each stays in `localStorage` until its copy is safely written. */
async function migrate(database: Database): Promise<void> {
  for (const draft of version1Drafts()) {
    const { store, done } = database.transaction("drafts", "readwrite", { durability: "strict" });
    const copy = async (): Promise<void> => {
      const stored = await store.get(draft.id);
      // A tab that still runs the older release may have written the draft again since it was last moved.
      if (stored?.revision !== draft.revision) await store.put(stored ? { ...draft, id: randomName() } : draft);
    };
    await Promise.all([copy(), done]);
    localStorage.removeItem(VERSION_1_PREFIX + draft.id);
  }
}

const openDatabase = once(async (): Promise<Database> => {
  const database = await openDB<Schema>("kinelab", 1, {
    upgrade(fresh) {
      fresh.createObjectStore("drafts", { keyPath: "id" });
      fresh.createObjectStore("files");
    },
    // A later release that changes the stores must not wait for this tab to close.
    blocking: () => database.close(),
  });
  // A browser that forbids storage may forbid this too, and tabs then share no drafts.
  channel = new BroadcastChannel("kinelab-drafts");
  channel.onmessage = (): boolean => changes.dispatchEvent(new Event("change"));
  await migrate(database).catch(() => undefined);
  return database;
});

let queue: Promise<unknown> = Promise.resolve();

/** Runs one use of the store after all earlier uses, so that a read sees every write. `database` is undefined where storage is forbidden. */
function inTurn<T>(use: (database?: Database) => Promise<T>): Promise<T> {
  const outcome = queue.then(() => openDatabase().catch(() => undefined)).then(use);
  queue = outcome.catch(() => undefined);
  return outcome;
}

const newestFirst = (drafts: Draft[]): Draft[] => drafts.sort((a, b) => b.saved - a.saved);

/** The drafts to list, the newest first. */
export const listDrafts = (): Promise<Draft[]> =>
  inTurn(async (database) => {
    const stored = (await database?.getAll("drafts").catch(() => undefined)) ?? [];
    const all = [...version1Drafts(), ...stored, ...[...unstored.values()].map(({ draft }) => draft)];
    const latest = new Map(all.map((draft) => [draft.id, draft]));
    return newestFirst([...latest.values()].filter(({ isListed }) => isListed));
  });

async function read(database: Database, id: string): Promise<WholeDraft | undefined> {
  const transaction = database.transaction(["drafts", "files"]);
  const [draft, files] = await Promise.all([
    transaction.objectStore("drafts").get(id),
    transaction.objectStore("files").getAll(filesOf(id)),
  ]);
  for (const file of files) storedWith.set(file, id);
  return draft && { draft, files };
}

export const readDraft = (id: string): Promise<WholeDraft | undefined> =>
  inTurn(async (database) => {
    const whole = unstored.get(id) ?? (database && (await read(database, id).catch(() => undefined)));
    const notMoved = version1Drafts().find((draft) => draft.id === id);
    return whole ?? (notMoved && { draft: notMoved, files: [] });
  });

/** Writes a draft over the revision that it was made from. If another tab has replaced that revision, it writes a copy. */
async function write(database: Database, { draft, files }: WholeDraft): Promise<Draft> {
  const transaction = database.transaction(["drafts", "files"], "readwrite");
  const drafts = transaction.objectStore("drafts");
  const fileStore = transaction.objectStore("files");
  const put = async (): Promise<Draft> => {
    const [stored, keys] = await Promise.all([drafts.get(draft.id), fileStore.getAllKeys(filesOf(draft.id))]);
    const id = stored && stored.revision !== draft.revision ? randomName() : draft.id;
    const written = { ...draft, id, revision: randomName() };
    const lacking = files.filter((file) => !stored || storedWith.get(file) !== id);
    const surplus = keys.filter(([owner, path]) => owner === id && !files.some((file) => file.path === path));
    await Promise.all([
      ...lacking.map((file) => fileStore.put(file, [id, file.path])),
      ...surplus.map((key) => fileStore.delete(key)),
      drafts.put(written),
    ]);
    return written;
  };
  const [written] = await Promise.all([put(), transaction.done]);
  for (const file of files) storedWith.set(file, written.id);
  return written;
}

async function erase(database: Database, id: string): Promise<void> {
  const transaction = database.transaction(["drafts", "files"], "readwrite");
  const drafts = transaction.objectStore("drafts").delete(id);
  await Promise.all([drafts, transaction.objectStore("files").delete(filesOf(id)), transaction.done]);
}

/** Erases all but the newest of the drafts that are not listed. One transaction decides and erases, as another tab may be editing. */
async function eraseOldUnlisted(database: Database): Promise<void> {
  const transaction = database.transaction(["drafts", "files"], "readwrite");
  const drafts = transaction.objectStore("drafts");
  const files = transaction.objectStore("files");
  const prune = async (): Promise<unknown> => {
    const old = newestFirst((await drafts.getAll()).filter(({ isListed }) => !isListed)).slice(MOST_UNLISTED);
    return Promise.all(old.flatMap(({ id }) => [drafts.delete(id), files.delete(filesOf(id))]));
  };
  await Promise.all([prune(), transaction.done]);
}

/** What the list shows of a draft. Its time is shown to the minute. */
const listing = ({ id, title, saved, isListed }: Draft): string =>
  JSON.stringify(isListed && [id, title, Math.floor(saved / 60_000), isStored(id)]);

let lastListing = "";

/** Stores the draft that `latest` gives when its turn comes. `finished` is called before the next use of the store. */
export const saveDraft = (latest: () => WholeDraft, finished: (outcome: Outcome) => void): Promise<void> =>
  inTurn(async (database) => {
    const whole = latest();
    const written = database && (await write(database, whole).catch(() => undefined));
    if (written) unstored.delete(whole.draft.id);
    else unstored.set(whole.draft.id, whole);
    const draft = written ?? whole.draft;
    finished({ draft, isStored: written !== undefined });
    if (listing(draft) !== lastListing) announce();
    lastListing = listing(draft);
    if (database && !draft.isListed && !whole.draft.revision) await eraseOldUnlisted(database).catch(() => undefined);
  });

export const deleteDraft = (id: string): Promise<void> =>
  inTurn(async (database) => {
    const isVersion1 = version1Drafts().some((draft) => draft.id === id);
    if (isVersion1) localStorage.removeItem(VERSION_1_PREFIX + id);
    unstored.delete(id);
    if (database) await erase(database, id);
    lastListing = "";
    announce();
  });

/** Whether closing the tab would lose a draft that the browser would not store. */
export const hasUnstoredWork = (): boolean => [...unstored.values()].some(({ draft }) => draft.isListed);

/** Asks the browser not to clear its storage when it is short of space, and says whether it agreed. */
export const askToPersist = once(async (): Promise<boolean> => (await navigator.storage?.persist?.()) === true);
