// Keeps a figure's scene as a draft while it is edited, and opens drafts and the user's own files.

import { fileNamesIn } from "../figure/files";
import type { Simulation } from "../figure/simulation";
import { fromText, type SceneFile } from "../figure/sources";
import { textOf } from "../figure/text";
import { type Designer, NEW_SCENE } from "./designer";
import { type Draft, hasUnstoredWork, listDrafts, readDraft, type WholeDraft, watchDrafts } from "./drafts";
import { type Contents, OpenDraft } from "./open-draft";

export interface DraftKeeperOwner {
  /** Whether the figure is the whole page, so that the browser's history can say which draft each entry shows. */
  isPage: boolean;
  open(file: Promise<SceneFile>): Promise<void>;
  /** Shows the drafts, and marks the one that is open. */
  showDrafts(drafts: Draft[], open?: string): void;
}

/** What to do once a file has opened. */
type Sequel =
  | { kind: "resume"; stored: WholeDraft }
  /** Go into design mode, with this text in Source if there is one. */
  | { kind: "design"; text?: string; fileName: string }
  | { kind: "remember" };

export class DraftKeeper {
  /** The draft of the open scene. A scene has none until it is edited, unless it is the user's own file. */
  draft?: OpenDraft;
  private readonly sequels = new WeakMap<SceneFile, Sequel>();
  /** The name of the file that the scene came from, or nothing. */
  private ownName = "";
  /** The file whose scene the draft is of. */
  private file?: SceneFile;
  private idInEntry?: string;
  private hasLeftEntry = false;
  private isResuming = false;

  constructor(
    private readonly simulation: Simulation,
    private readonly designer: Designer,
    private readonly owner: DraftKeeperOwner,
  ) {
    simulation.on("load", () => {
      this.file = simulation.loader.file;
      this.draft = this.idInEntry = undefined;
      this.ownName = "";
    });
    simulation.on("settled", () => this.follow());
    for (const topic of ["change", "design", "files"] as const) simulation.on(topic, () => this.keep());
  }

  get fileName(): string {
    return this.draft?.record.fileName ?? this.ownName;
  }

  /** Whether leaving the page now would lose an edit. */
  get wouldLoseWork(): boolean {
    return hasUnstoredWork() || (this.draft?.isListed === true && this.draft.keeping === "saving");
  }

  connect(signal: AbortSignal): void {
    watchDrafts(() => this.list(), signal);
    this.list();
  }

  openNew(): void {
    this.open(this.withSequel(fromText(NEW_SCENE, ""), { kind: "design", fileName: "" }));
  }

  /** Opens a draft as it is stored now, which may be newer than the list. */
  async openDraft(id: string): Promise<void> {
    const stored = await readDraft(id);
    if (!stored) this.simulation.messages.report("That draft has been deleted, in another tab.");
    else if (id === this.draft?.record.id && stored.draft.revision === this.draft.record.revision)
      this.designer.setMode(true);
    else this.open(this.fileOf(stored));
  }

  /** Marks a file as the user's own, which no address can bring back with its comments, images and meshes. */
  own(file: SceneFile): SceneFile {
    return this.owner.isPage ? this.withSequel(file, { kind: "remember" }) : file;
  }

  /** The file of the draft that the present entry of the browser's history shows. It comes to nothing if the draft is gone. */
  fileOfEntry(): Promise<SceneFile | undefined> | undefined {
    const id: unknown = this.owner.isPage && history.state?.draft;
    return typeof id === "string" ? readDraft(id).then((stored) => stored && this.fileOf(stored)) : undefined;
  }

  /** Makes a last edit after Back or Forward, when the present entry of the browser's history is already another scene's. */
  afterLeavingEntry(edit: () => void): void {
    this.hasLeftEntry = true;
    edit();
    this.hasLeftEntry = false;
  }

  private open(file: SceneFile): void {
    this.owner.open(Promise.resolve(file)).catch(() => undefined);
  }

  private withSequel(file: SceneFile, sequel: Sequel): SceneFile {
    this.sequels.set(file, sequel);
    return file;
  }

  private fileOf(stored: WholeDraft): SceneFile {
    const file = { ...fromText(stored.draft.scene, stored.draft.fileName), held: stored.files };
    // The paths in a file from the user's disk say nothing about this site.
    if (stored.draft.fileName) file.source = async () => undefined;
    return this.withSequel(file, { kind: "resume", stored });
  }

  private takeSequel(file?: SceneFile): Sequel | undefined {
    const sequel = file && this.sequels.get(file);
    if (file) this.sequels.delete(file);
    return sequel;
  }

  /** Carries on from a load that is over. */
  private follow(): void {
    const { file } = this.simulation.loader;
    const { refused } = this.simulation.messages;
    const sequel = this.takeSequel(file);
    if (sequel?.kind === "resume") this.resume(sequel.stored.draft);
    else if (sequel?.kind === "remember") this.draft = OpenDraft.blank(file?.name ?? "", () => this.changed());
    else if (sequel) {
      this.ownName = sequel.fileName;
      this.designer.setMode(true);
      if (sequel.text !== undefined) this.startMending(sequel.text);
    }
    this.keep();
    this.changed();
    if (sequel?.kind === "resume") this.list();
    if (refused) this.offerToMend(refused);
  }

  private async startMending(text: string): Promise<void> {
    this.designer.type(text);
    // The engine cannot say which files a text with a mistake names, and after a reload they would be out of reach.
    const { files } = this.simulation.assets;
    await Promise.all(fileNamesIn(text).map((path) => files.find(path)));
    this.keep();
  }

  private resume(draft: Draft): void {
    this.isResuming = true;
    if (draft.isListed) this.designer.resume(draft.text);
    this.isResuming = false;
    this.draft = OpenDraft.resumed(draft, this.contents(draft.isListed), () => this.changed());
  }

  /** Lets the text of a file that would not open be mended in Source, beside an empty scene. */
  private async offerToMend(file: SceneFile): Promise<void> {
    const sequel = this.takeSequel(file);
    const empty = { ...file, contents: fromText(NEW_SCENE, "").contents };
    if (sequel?.kind === "resume") {
      // A draft's scene may need a newer release.
      this.open(this.withSequel(empty, sequel));
      return;
    }
    const text = await textOf(file.contents).catch(() => "");
    if (!text.trim() || this.simulation.messages.refused !== file) return;
    const mend = (): void => this.open(this.withSequel(empty, { kind: "design", text, fileName: file.name }));
    this.simulation.messages.offer({ label: "Mend it in Source", act: mend });
  }

  private contents(isListed: boolean): Contents {
    const { simulation } = this;
    const unedited = (scene = simulation.core?.text() ?? ""): { scene: string; text: string } => ({
      scene,
      text: scene,
    });
    const state = this.designer.history?.present ?? unedited();
    return { ...state, title: simulation.about?.title ?? "", isListed, files: simulation.assets.files.held };
  }

  private keep(): void {
    // News of the next scene can come before the news that it has loaded, and must not go into the last one's draft.
    if (this.isResuming || !this.simulation.about || this.simulation.loader.file !== this.file) return;
    const isListed = this.draft?.isListed || this.designer.history?.hasChanged === true;
    if (isListed) this.draft ??= OpenDraft.blank(this.ownName, () => this.changed());
    this.draft?.save(this.contents(isListed));
  }

  private changed(): void {
    const id = this.draft?.record.id;
    // A write may end after the user has gone Back, when the entry is another scene's. Only a new id is news.
    if (id && id !== this.idInEntry && this.owner.isPage && !this.hasLeftEntry) history.replaceState({ draft: id }, "");
    this.idInEntry = id;
    this.simulation.emit("draft");
  }

  private async list(): Promise<void> {
    const { draft } = this;
    const wasKept = draft?.isListed && draft.keeping === "kept";
    const drafts = await listDrafts();
    if (wasKept && draft.keeping === "kept" && !drafts.some(({ id }) => id === draft.record.id)) {
      draft.keeping = "deleted";
      this.simulation.emit("draft");
    }
    this.owner.showDrafts(drafts, this.draft?.isListed ? this.draft.record.id : undefined);
  }
}
