// How work waits: for the page between its slices, and for points that are on a GPU.

/** Long work gives way to the page this often, in milliseconds. */
export const SLICE = 20;

/** Lets the page handle its events. Timers would be held back in a hidden tab, and messages are not. */
export function yieldToPage(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = (): void => resolve(port1.close());
    port2.postMessage(0);
  });
}

/** A GPU's answer is looked for this often. */
export const waitForGpu = (): Promise<void> => new Promise((resolve) => setTimeout(resolve, 4));

/** Holds back what needs the present points, for as long as they have to come back from a GPU. */
export class Readback {
  private readonly waiting = new Map<unknown, () => void>();

  constructor(private readonly isSettled: () => boolean) {}

  /** Acts at once if it can. Of the actions that wait with one key, only the latest counts. */
  after(action: () => void, key: unknown = action): void {
    const isFirst = this.waiting.size === 0;
    this.waiting.set(key, action);
    if (isFirst) this.look();
  }

  /** The same, with a promise of what the action returns. */
  result<T>(action: () => T): Promise<T> {
    return new Promise((resolve, reject) =>
      this.after(() => {
        try {
          resolve(action());
        } catch (error) {
          reject(error);
        }
      }),
    );
  }

  private look(): void {
    if (!this.isSettled()) return void waitForGpu().then(() => this.look());
    const actions = [...this.waiting.values()];
    this.waiting.clear();
    for (const action of actions) action();
  }
}
