// The gallery by topic, with a search, and the user's own files and drafts.

import { allDrafts, type Draft, dropDraft } from "../design/drafts";
import { type GalleryEntry, gallery, siteAddress, thumbnailAddress } from "../engine/assets";
import { pickedFiles } from "../figure/files";
import { button, type Child, filePicker, h, setChildren } from "./dom";
import { icon, iconButton } from "./icons";
import { listenForArrows, stopAt } from "./roving";
import { search } from "./search";

interface ListActions {
  openScene(name: string): void;
  openFile(path: string): void;
  /** Without a draft, it opens an empty scene. */
  design(draft?: Draft): void;
  addFiles(files: Map<string, File>): void;
}

export class SceneList {
  readonly element: HTMLElement;
  readonly search = h("input", { type: "search", placeholder: "Search", "aria-label": "Search the scenes" });
  private readonly list = h("div", { class: "list" });
  private entries: GalleryEntry[] = [];
  private files: string[] = [];
  private current = "";
  private theme = "light";

  constructor(private readonly actions: ListActions) {
    const picker = (label: string, isFolder: boolean): Child[] =>
      filePicker(
        (ask) => button({ class: "plain" }, ask, label),
        { multiple: true, webkitdirectory: isFolder },
        (files) => actions.addFiles(pickedFiles(files)),
      );
    const chapter = h(
      "a",
      { href: `${siteAddress()}notes/why-simulations-explode.html` },
      "Read: Why simulations explode",
    );
    const create = button({ class: "plain" }, () => actions.design(), "New");
    const foot = h("footer", {}, create, ...picker("Open files", false), ...picker("Folder", true), chapter);
    const brand = h("div", { class: "brand" }, icon("logo"), "Kinelab");
    this.element = h(
      "nav",
      { class: "scenes", "aria-label": "Scenes", tabindex: -1 },
      brand,
      this.search,
      this.list,
      foot,
    );
    this.search.addEventListener("input", () => {
      this.fill();
      this.list.scrollTop = 0;
    });
    this.search.addEventListener("keydown", (event) => {
      const first = this.list.querySelector("button");
      if (!first || !["Enter", "ArrowDown"].includes(event.key) || event.isComposing) return;
      event.preventDefault();
      stopAt(this.list, first);
      first.focus();
      if (event.key === "Enter") first.click();
    });
    listenForArrows(this.list, ["ArrowUp", "ArrowDown"]);
    gallery().then(
      (entries) => {
        this.entries = entries;
        this.fill();
      },
      () => setChildren(this.list, [h("p", { class: "hint" }, "The list of scenes could not be loaded.")]),
    );
  }

  setTheme(theme: string): void {
    if (theme === this.theme) return;
    this.theme = theme;
    this.fill();
  }

  setFiles(paths: string[]): void {
    this.files = paths;
    this.fill();
  }

  /** Marks a gallery scene's name, or a file's path. */
  mark(current: string): void {
    this.current = current;
    for (const item of this.list.querySelectorAll<HTMLButtonElement>("button[value]"))
      item.setAttribute("aria-current", String(item.value === current));
    stopAt(this.list, this.list.querySelector("[aria-current=true]"));
  }

  /** Scrolls the list, and never the page around it, to what is marked. */
  reveal(): void {
    const item = this.list.querySelector("[aria-current=true]")?.getBoundingClientRect();
    const { top, bottom } = this.list.getBoundingClientRect();
    if (item && (item.top < top || item.bottom > bottom)) this.list.scrollTop += item.top - (top + bottom) / 2;
  }

  /** Shows the drafts as they are now, with one marked if it is open. */
  showDrafts(current?: string): void {
    this.current = current ?? this.current;
    this.fill();
  }

  private draftEntry(draft: Draft): HTMLElement {
    const [title, saved] = [draft.title || "Untitled scene", new Date(draft.saved).toLocaleString()];
    const drop = (): void => {
      if (confirm(`Delete the draft "${title}" for good?`)) dropDraft(draft.id);
      this.fill();
    };
    const open = button({ value: draft.id, title: `Changed ${saved}` }, () => this.actions.design(draft), title);
    return h("div", { class: "draft" }, open, iconButton("trash", `Delete the draft ${title}`, drop));
  }

  private fill(): void {
    const query = this.search.value.trim();
    const files = search(query, this.files, (path) => ({ title: path })).map((path) =>
      button({ value: path }, () => this.actions.openFile(path), path.split("/").at(-1)),
    );
    const drafts = search(query, allDrafts(), ({ title }) => ({ title })).map((draft) => this.draftEntry(draft));
    const found = search(query, this.entries, (entry) => entry);
    const headingOf = (entry?: GalleryEntry): string | undefined => entry && (query ? "Found" : entry.topic);
    const scenes = found.flatMap((entry, index) => {
      const { name, title, description } = entry;
      const thumbnail = h("img", {
        loading: "lazy",
        src: thumbnailAddress(`${name}-${this.theme}`).href,
        alt: "",
        width: 64,
        height: 42,
      });
      const item = button({ value: name, title: description }, () => this.actions.openScene(name), thumbnail, title);
      return [headingOf(entry) !== headingOf(found[index - 1]) && h("h2", {}, headingOf(entry)), item];
    });
    const nothing =
      found.length + files.length + drafts.length === 0 &&
      query !== "" &&
      h("p", { class: "hint", role: "status" }, "No scene matches.");
    setChildren(this.list, [
      drafts.length > 0 && h("h2", {}, "Your drafts"),
      ...drafts,
      files.length > 0 && h("h2", {}, "Your files"),
      ...files,
      ...scenes,
      nothing,
    ]);
    this.mark(this.current);
  }
}
