// Undo and redo, as a list of whole states. No edit has an inverse of its own, so none can have a wrong one.

export interface State {
  /** The text of the last good scene, which is the one that is running. */
  scene: string;
  /** What the source tab holds, which differs from `scene` while it has a mistake. */
  text: string;
}

/** The oldest states are dropped when all of them have more characters than this. */
const ROOM = 20e6;

export class History {
  /** Whether any edit has been made, even one that has since been undone. */
  hasChanged = false;
  private states: State[];
  private place = 0;
  /** Whether the latest state belongs to a gesture that is not over. */
  private isOpen = false;

  constructor(first: State) {
    this.states = [first];
  }

  get present(): State {
    return this.states[this.place] as State;
  }

  /** What comes next is a step of its own. */
  close(): void {
    this.isOpen = false;
  }

  record(state: State): void {
    if (state.scene === this.present.scene && state.text === this.present.text) return;
    this.states = [...this.states.slice(0, this.place + Number(!this.isOpen)), state];
    let size = this.states.reduce((sum, { text }) => sum + text.length, 0);
    while (size > ROOM && this.states.length > 2) size -= this.states.shift()?.text.length ?? 0;
    this.place = this.states.length - 1;
    this.isOpen = true;
    this.hasChanged = true;
  }

  /** Puts a state in the place of the present one, without making a step to undo. */
  amend(state: State): void {
    this.states[this.place] = state;
  }

  can(by: number): boolean {
    return this.place + by in this.states;
  }

  move(by: number): State {
    if (this.can(by)) this.place += by;
    this.close();
    return this.present;
  }
}
