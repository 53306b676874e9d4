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
type Plan =
  | { kind: "resume"; stored: WholeDraft }
  /** Go into design mode, with this text in Source if there is one. */
  | { kind: "design"; text?: string; fileName: string }
  | { kind: "remember" };

export class DraftKeeper {
  /** The draft of the open scene. A scene has no draft until it is edited, unless it is the user's own file. */
  draft?: OpenDraft;
  private readonly plans = new WeakMap<SceneFile, Plan>();
  /** The name of the file that the scene came from, or an empty string. */
  private sourceName = "";
  /** The file of the scene that the draft belongs to. */
  private file?: SceneFile;
  /** The draft's id as it was last written into the present entry of the browser's history. */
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
      this.sourceName = "";
    });
    simulation.on("settled", () => this.follow());
    for (const topic of ["change", "design", "files"] as const) simulation.on(topic, () => this.keep());
  }

  get fileName(): string {
    return this.draft?.record.fileName ?? this.sourceName;
  }

  /** Whether leaving the page now would lose an edit. */
  get wouldLoseWork(): boolean {
    return hasUnstoredWork() || (this.draft?.isListed === true && this.draft.storage === "saving");
  }

  connect(signal: AbortSignal): void {
    watchDrafts(() => this.list(), signal);
    this.list();
  }

  openNew(): void {
    this.open(this.withPlan(fromText(NEW_SCENE, ""), { kind: "design", fileName: "" }));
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
  markAsUsers(file: SceneFile): SceneFile {
    return this.owner.isPage ? this.withPlan(file, { kind: "remember" }) : file;
  }

  /** Stores the open scene as an unlisted draft, unless it has a draft or is about to be given one. */
  remember(): void {
    const { file } = this.simulation.loader;
    if (this.draft || !file || file !== this.file || this.plans.has(file)) return;
    this.draft = OpenDraft.blank(this.sourceName, () => this.changed());
    this.keep();
  }

  /** The file of the draft that the present entry of the browser's history shows. It resolves to undefined if the draft is gone. */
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

  private withPlan(file: SceneFile, plan: Plan): SceneFile {
    this.plans.set(file, plan);
    return file;
  }

  private fileOf(stored: WholeDraft): SceneFile {
    const file = { ...fromText(stored.draft.scene, stored.draft.fileName), held: stored.files };
    // The paths in a file from the user's disk say nothing about this site.
    if (stored.draft.fileName) file.source = async () => undefined;
    return this.withPlan(file, { kind: "resume", stored });
  }

  private takePlan(file?: SceneFile): Plan | undefined {
    const plan = file && this.plans.get(file);
    if (file) this.plans.delete(file);
    return plan;
  }

  /** Does what was planned for the file of a load that is over. */
  private follow(): void {
    const { file } = this.simulation.loader;
    const { refused } = this.simulation.messages;
    const plan = this.takePlan(file);
    if (plan?.kind === "resume") this.resume(plan.stored.draft);
    else if (plan?.kind === "remember") this.draft = OpenDraft.blank(file?.name ?? "", () => this.changed());
    else if (plan) {
      this.sourceName = plan.fileName;
      this.designer.setMode(true);
      if (plan.text !== undefined) this.startMending(plan.text);
    }
    this.keep();
    this.changed();
    if (plan?.kind === "resume") this.list();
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
    const plan = this.takePlan(file);
    const empty = { ...file, contents: fromText(NEW_SCENE, "").contents };
    if (plan?.kind === "resume") {
      // A draft's scene may need a newer release.
      this.open(this.withPlan(empty, plan));
      return;
    }
    const text = await textOf(file.contents).catch(() => "");
    if (!text.trim() || this.simulation.messages.refused !== file) return;
    const mend = (): void => this.open(this.withPlan(empty, { kind: "design", text, fileName: file.name }));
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

  /** Saves the scene into its draft, and begins a draft at the first edit. */
  private keep(): void {
    // A change of the next scene can be announced before its load is, and must not go into the last scene's draft.
    if (this.isResuming || !this.simulation.about || this.simulation.loader.file !== this.file) return;
    const isListed = this.draft?.isListed || this.designer.history?.hasChanged === true;
    if (isListed) this.draft ??= OpenDraft.blank(this.sourceName, () => this.changed());
    this.draft?.save(this.contents(isListed));
  }

  private changed(): void {
    const id = this.draft?.record.id;
    // A write may end after the user has gone Back, when the entry is another scene's. So only a new id is written.
    if (id && id !== this.idInEntry && this.owner.isPage && !this.hasLeftEntry) history.replaceState({ draft: id }, "");
    this.idInEntry = id;
    this.simulation.emit("draft");
  }

  private async list(): Promise<void> {
    const { draft } = this;
    const wasKept = draft?.isListed && draft.storage === "kept";
    const drafts = await listDrafts();
    if (wasKept && draft.storage === "kept" && !drafts.some(({ id }) => id === draft.record.id)) {
      draft.storage = "deleted";
      this.simulation.emit("draft");
    }
    this.owner.showDrafts(drafts, this.draft?.isListed ? this.draft.record.id : undefined);
  }
}
