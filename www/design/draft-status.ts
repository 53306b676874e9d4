// The foot of the design panel: whether the draft is kept, and the buttons that save it.

import { download } from "../share/exports";
import { button, h, setText } from "../ui/dom";
import type { Designer } from "./designer";
import type { DraftKeeper } from "./draft-keeper";
import type { OpenDraft } from "./open-draft";
import { archiveOf, textFileOf } from "./saving";
import type { View } from "./views";

function inWords({ storage, isCopy, isPersistent }: OpenDraft, isTyping: boolean): string {
  if (storage === "refused") return "This browser cannot keep a draft: its storage is forbidden or full. Save a file.";
  if (storage === "saving" || isTyping) return "Saving…";
  if (storage === "deleted") return "This draft was deleted. The next edit saves it again.";
  if (isCopy) return "Another tab changed this draft, so yours is kept as a copy.";
  return isPersistent
    ? "A draft is kept in this browser."
    : "A draft is kept in this browser, unless it runs short of space.";
}

/** The draft's status and the buttons that save it. `isTyping` says whether Source has text that the designer has yet to get. */
export function draftStatus(designer: Designer, keeper: DraftKeeper, isTyping: () => boolean): View {
  const { simulation } = designer;
  const state = h("span", { class: "hint" });
  /** The status while it is a problem. A screen reader hears only this element, and so not of every edit that is saved. */
  const problem = h("span", { class: "hint trouble", role: "status" });
  const name = (): string => keeper.fileName.replace(/.*\/|\.\w+$/g, "") || (simulation.about?.title ?? "");
  const saver = (label: string, make: () => { file: Blob; extension: string }): HTMLElement => {
    const save = (): void => {
      const { file, extension } = make();
      download(file, name(), extension);
      if (designer.mistake) simulation.messages.report("The file was saved as it is in Source, with its mistake.");
    };
    return button({ class: "plain" }, save, label);
  };
  const withFiles = saver("Save with its files", () => ({ file: archiveOf(designer), extension: "zip" }));
  withFiles.title = "A ZIP file of the scene, with its images and meshes";
  const update = (): void => {
    const { draft } = keeper;
    const words = draft?.isListed ? inWords(draft, isTyping()) : "";
    const isProblem = draft?.storage === "refused" || draft?.storage === "deleted";
    setText(state, isProblem ? "" : words);
    setText(problem, isProblem ? words : "");
    withFiles.hidden = simulation.assets.files.held.length === 0;
  };
  const buttons = h(
    "div",
    { class: "buttons" },
    saver("Save as a file", () => textFileOf(designer)),
    withFiles,
  );
  return { element: h("div", { class: "keeping" }, h("p", {}, state, problem), buttons), update };
}
