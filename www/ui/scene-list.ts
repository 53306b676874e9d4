// The gallery by topic, with a search, and the user's own files and drafts.

import { DraftList } from "../design/draft-list";
import type { Draft } from "../design/drafts";
import { type GalleryEntry, gallery, siteAddress, thumbnailAddress } from "../engine/assets";
import { pickedFiles } from "../figure/files";
import { button, type Child, filePicker, h, setChildren } from "./dom";
import { icon } from "./icons";
import { listenForArrows, stopAt } from "./roving";
import { search } from "./search";

interface ListActions {
  openScene(name: string): void;
  openFile(path: string): void;
  openNew(): void;
  openDraft(id: string): void;
  addFiles(files: Map<string, File>): void;
}

export class SceneList {
  readonly element: HTMLElement;
  readonly search = h("input", { type: "search", placeholder: "Search", "aria-label": "Search the scenes" });
  private readonly list = h("div", { class: "list" });
  private readonly draftList = new DraftList((id) => this.actions.openDraft(id));
  private drafts: Draft[] = [];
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
    const create = button({ class: "plain" }, () => actions.openNew(), "New");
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
  showDrafts(drafts: Draft[], current = this.current): void {
    this.drafts = drafts;
    this.fillDrafts();
    this.mark(current);
  }

  /** Lists the drafts that match the search, and returns them. */
  private fillDrafts(): Draft[] {
    const found = search(this.search.value.trim(), this.drafts, ({ title }) => ({ title }));
    this.draftList.show(found);
    return found;
  }

  private fill(): void {
    const query = this.search.value.trim();
    const files = search(query, this.files, (path) => ({ title: path })).map((path) =>
      button({ value: path }, () => this.actions.openFile(path), path.split("/").at(-1)),
    );
    const drafts = this.fillDrafts();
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
      this.draftList.element,
      files.length > 0 && h("h2", {}, "Your files"),
      ...files,
      ...scenes,
      nothing,
    ]);
    this.mark(this.current);
  }
}
