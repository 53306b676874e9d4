// Opens the files that a user picks, or drops on a figure.

import { droppedFiles, FilePool } from "../figure/files";
import type { Simulation } from "../figure/simulation";
import type { SceneFile } from "../figure/sources";
import type { SceneList } from "./scene-list";

export class FileOpener {
  private readonly files = new FilePool();

  constructor(
    private readonly simulation: Simulation,
    private readonly show: (file: Promise<SceneFile>) => Promise<void>,
    private readonly list: () => SceneList | undefined,
  ) {}

  open(path: string): void {
    this.show(this.files.scene(path)).then(
      () => this.list()?.mark(path),
      () => undefined,
    );
  }

  add(files: Map<string, File>): void {
    const scenes = this.files.add(files);
    const [first] = scenes;
    if (first) {
      this.list()?.setFiles(scenes);
      this.open(first);
    } else if (this.simulation.about?.textures.some(({ path }) => this.files.image(path))) {
      this.simulation.findTextures(async (path) => this.files.image(path));
    } else if (files.size > 0) {
      this.simulation.report(
        "There is no scene among those files. Choose a .json or a .scene file, with any images that it uses.",
      );
    }
  }

  listenForDrops(root: HTMLElement): void {
    const hasFiles = (event: DragEvent): boolean => event.dataTransfer?.types.includes("Files") === true;
    root.addEventListener("dragover", (event) => {
      if (!hasFiles(event)) return;
      event.preventDefault();
      root.classList.add("dropping");
    });
    root.addEventListener("dragleave", () => root.classList.remove("dropping"));
    root.addEventListener("drop", (event) => {
      if (!event.dataTransfer || !hasFiles(event)) return;
      event.preventDefault();
      root.classList.remove("dropping");
      droppedFiles(event.dataTransfer).then(
        (files) => this.add(files),
        () => this.simulation.report("Those files could not be read. Try the Open files button."),
      );
    });
  }
}
