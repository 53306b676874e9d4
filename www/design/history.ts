// Undo and redo, as a list of whole states. No edit has an inverse of its own, so none can have a wrong one.

export interface State {
  /** The text of the last valid scene, which is the scene that is running. */
  scene: string;
  /** What the source tab holds, which differs from `scene` while it has a mistake. */
  text: string;
}

/** The most characters that the states may hold together. Beyond that, the oldest states are dropped. */
const MOST_CHARACTERS = 20e6;

export class History {
  /** Whether any edit has been made, even one that has since been undone. */
  hasChanged = false;
  private states: State[];
  private index = 0;
  /** Whether the latest state belongs to a gesture that is not over. */
  private isOpen = false;

  constructor(first: State) {
    this.states = [first];
  }

  get present(): State {
    return this.states[this.index] as State;
  }

  /** Ends the present gesture, so that the next edit is a separate step to undo. */
  close(): void {
    this.isOpen = false;
  }

  /** Adds a state after the present one, or replaces the present one if it belongs to the same gesture. */
  record(state: State): void {
    if (state.scene === this.present.scene && state.text === this.present.text) return;
    this.states = [...this.states.slice(0, this.index + Number(!this.isOpen)), state];
    let size = this.states.reduce((sum, { text }) => sum + text.length, 0);
    while (size > MOST_CHARACTERS && this.states.length > 2) size -= this.states.shift()?.text.length ?? 0;
    this.index = this.states.length - 1;
    this.isOpen = true;
    this.hasChanged = true;
  }

  /** Puts a state in the place of the present one, without making a step to undo. */
  amend(state: State): void {
    this.states[this.index] = state;
  }

  /** Whether there is a state this many steps after the present one. A negative number counts back. */
  can(by: number): boolean {
    return this.index + by in this.states;
  }

  move(by: number): State {
    if (this.can(by)) this.index += by;
    this.close();
    return this.present;
  }
}
