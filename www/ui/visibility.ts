// Whether anyone can see an element.

function* ancestors(element: Element): Generator<Element> {
  for (let node = element.parentNode; node; node = node instanceof ShadowRoot ? node.host : node.parentNode) {
    if (node instanceof Element) yield node;
  }
}

/**
 * Reports each change of an element's visibility. Being on screen is not enough, since a slide deck leaves its other
 * slides in place but transparent. No observer reports that, so each change of an ancestor's class or style is checked.
 */
export function watchVisibility(element: Element, signal: AbortSignal, report: (isVisible: boolean) => void): void {
  let onScreen = false;
  let reported = false;
  const check = (): void => {
    const isShown = (): boolean =>
      element.checkVisibility?.({ opacityProperty: true, visibilityProperty: true }) ?? true;
    const isVisible = onScreen && !signal.aborted && isShown();
    if (isVisible !== reported) report(isVisible);
    reported = isVisible;
  };
  // A fade begins at its old opacity.
  const restyled = new MutationObserver(() => {
    check();
    setTimeout(check, 60);
  });
  const screen = new IntersectionObserver((entries) => {
    onScreen = entries.at(-1)?.isIntersecting === true;
    restyled.disconnect();
    for (const ancestor of onScreen ? ancestors(element) : []) {
      restyled.observe(ancestor, { attributeFilter: ["class", "style", "hidden"] });
    }
    check();
  });
  screen.observe(element);
  for (const type of ["transitionend", "animationend"]) document.addEventListener(type, check, { signal });
  signal.addEventListener("abort", () => {
    screen.disconnect();
    restyled.disconnect();
  });
}
