// How work waits: for the page between its slices, and for points that are on a GPU.

/** The milliseconds for which long work runs before it yields to the page. */
export const SLICE = 20;

/** Lets the page handle its events. Timers would be held back in a hidden tab, and messages are not. */
export function yieldToPage(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = (): void => resolve(port1.close());
    port2.postMessage(0);
  });
}

/** Waits for the interval at which a GPU's results are polled. */
export const waitForGpu = (): Promise<void> => new Promise((resolve) => setTimeout(resolve, 4));

/** Defers the actions that need the present points, until those have been read back from a GPU. */
export class Readback {
  private readonly waiting = new Map<unknown, () => void>();

  constructor(private readonly isComplete: () => boolean) {}

  /** Runs an action at once, or else after the readback. Of the actions that wait with one key, only the latest runs. */
  after(action: () => void, key: unknown = action): void {
    const isFirst = this.waiting.size === 0;
    this.waiting.set(key, action);
    if (isFirst) this.poll();
  }

  /** Runs an action at once, or else after the readback, and promises the action's result. */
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

  private poll(): void {
    if (!this.isComplete()) return void waitForGpu().then(() => this.poll());
    const actions = [...this.waiting.values()];
    this.waiting.clear();
    for (const action of actions) action();
  }
}
