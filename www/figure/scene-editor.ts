// Changes to the running scene: from a control, from a script, or from an author's text.

import type { Mistake } from "../engine/readouts";
import type { EngineFigure } from "./engine-figure";
import type { Playback } from "./playback";
import type { SceneAssets } from "./scene-assets";

export class SceneEditor {
  constructor(
    private readonly figure: EngineFigure,
    private readonly playback: Playback,
    private readonly assets: SceneAssets,
  ) {}

  /** Sets a value in the present state, as a script does. It rejects if the value is refused. */
  async set(path: string, value: unknown): Promise<void> {
    // JSON would write NaN and infinity as null, which the engine would take for a value that is not set.
    const spellOut = (_: string, part: unknown): unknown =>
      typeof part === "number" && !Number.isFinite(part) ? String(part) : part;
    const { figure } = this;
    await figure.readback.result(() => figure.loaded().set(path, JSON.stringify(value ?? null, spellOut), false));
    this.playback.applyRequest();
    if (path.startsWith("materials")) await this.assets.findTextures();
  }

  /** Sets a value as a control does, and returns whether it was taken. A change that waits for a GPU counts as taken. */
  slide(path: string, value: unknown): boolean {
    let wasTaken = true;
    this.figure.readback.after(() => {
      wasTaken = this.playback.attempt((core) => core.set(path, JSON.stringify(value), true));
    }, path);
    return wasTaken;
  }

  /** Plays from time 0 with a value set. It throws if the value is refused. */
  restartWith(path: string, value: unknown): void {
    this.figure.loaded().restartWith(path, JSON.stringify(value));
    this.playback.interrupt();
    this.playback.request(true);
  }

  /** Turns the tracer within `slop` pixels of a place in the picture into an SPH particle. */
  promote(x: number, y: number, slop: number): void {
    this.figure.readback.after(() => this.playback.attempt((core) => core.promote(x, y, slop)));
  }

  /**
   * Replaces the scene by the one that a text describes, and goes on with the run if it can. Returns the text's mistake,
   * if it has one. Meshes that have not been found are looked for, ready for the next try.
   */
  edit(text: string): Mistake | undefined {
    const { figure, assets } = this;
    const { files } = assets;
    const texturesBefore = JSON.stringify(figure.about?.textures);
    const missing = new Set<string>();
    const mistake = figure.loaded().edit(text, (path: string) => {
      if (!files.meshAt(path)) missing.add(path);
      return files.meshAt(path);
    });
    assets.missingMeshes = [...missing];
    this.playback.interrupt();
    this.playback.applyRequest();
    assets.findMeshes(files);
    if (JSON.stringify(figure.about?.textures) !== texturesBefore) assets.findTextures();
    return mistake ? JSON.parse(mistake) : undefined;
  }
}
