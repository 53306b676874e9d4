// What a figure has to tell its user: an error, the warnings about its link, and the progress of a replay.

import type { SceneFile } from "./sources";
import type { Topics } from "./topics";

/** Something that the user can do about an error. */
export interface Offer {
  label: string;
  act(): void;
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export class Messages {
  /** The error that is shown, or an empty string. */
  error = "";
  /** What the user can do about the present error. */
  offered?: Offer;
  /** The file that would not open, for as long as its error is shown. */
  refused?: SceneFile;
  /** The warnings about the link, the file and the replay that the scene was opened from. */
  linkWarnings: string[] = [];
  /** The fraction of a replay that has been run, from 0 to 1. It is undefined while no replay is being run. */
  progress?: number;

  constructor(private readonly topics: Topics) {}

  /** Shows an error in place of the present one. An empty string clears the error. */
  report(error: unknown): void {
    const message = messageOf(error);
    if (message === this.error) return;
    this.error = message;
    this.offered = this.refused = undefined;
    this.topics.emit("notice");
  }

  /** Puts a button beside the present error. */
  offer(offer: Offer): void {
    this.offered = offer;
    this.topics.emit("notice");
  }

  showProgress(progress?: number): void {
    this.progress = progress;
    this.topics.emit("notice");
  }

  /** Drops the messages of the last scene, for a new scene that has these warnings. */
  startScene(linkWarnings: string[]): void {
    this.linkWarnings = linkWarnings;
    this.error = "";
    this.offered = this.refused = undefined;
  }
}
