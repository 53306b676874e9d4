// Decides whether a key is meant for the browser, for the control that has the focus, or for neither.

/**
 * Whether a key is a shortcut of the browser or the system. Many layouts need Option, Alt or AltGr (which Windows reports
 * as Ctrl with Alt) to type punctuation such as `[`, so punctuation with those is no shortcut.
 */
export function isShortcut({ key, ctrlKey, metaKey, altKey }: KeyboardEvent): boolean {
  return metaKey || (altKey ? !/^[\p{P}\p{S}]$/u.test(key) : ctrlKey);
}

/**
 * Whether the control that has the focus acts on a key itself. Such a key must not leave the shadow root: from outside, a
 * slide deck cannot see that a control has the focus, and would act on the key too.
 */
export function isForControl({ key, target }: KeyboardEvent): boolean {
  const isIn = (selector: string): boolean => (target as Element).closest(selector) !== null;
  return (
    isIn("dialog, select, textarea, input:not([type=range], [type=checkbox])") ||
    (/^( |Enter)$/.test(key) && isIn("button, a, summary, [type=checkbox]")) ||
    (/^(Arrow|Home|End)/.test(key) && isIn("input, pre, nav"))
  );
}
