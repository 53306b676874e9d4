// Builds elements. Text is only ever added as text, so nothing from a scene or a link can become markup.

export type Child = Node | string | false | null | undefined;
type Attributes = Record<string, string | number | boolean | undefined>;

function fill<T extends Element>(element: T, attributes: Attributes, children: Child[]): T {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  setChildren(element, children);
  return element;
}

export function setChildren(element: Element, children: Child[]): void {
  element.replaceChildren(...children.filter((child): child is Node | string => Boolean(child)));
}

/** Makes an HTML element. Attributes that are false or undefined, and children that are falsy, are left out. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return fill(document.createElement(tag), attributes, children);
}

export function svg<Tag extends keyof SVGElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): SVGElementTagNameMap[Tag] {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Sets an element's text. If the text is the same the node is left alone, which keeps a selection and saves a layout. */
export function setText(element: Element, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

export function button(attributes: Attributes, onClick: () => void, ...children: Child[]): HTMLButtonElement {
  const element = h("button", { type: "button", ...attributes }, ...children);
  element.addEventListener("click", onClick);
  return element;
}

export const press = (element: Element, isPressed: boolean): void =>
  element.setAttribute("aria-pressed", String(isPressed));

/** A button that asks for files, and the hidden field that does the asking. */
export function filePicker(
  make: (ask: () => void) => HTMLElement,
  attributes: Attributes,
  take: (files: File[]) => void,
): HTMLElement[] {
  const input = h("input", { type: "file", hidden: true, ...attributes });
  input.addEventListener("change", () => {
    const files = [...(input.files ?? [])];
    input.value = "";
    take(files);
  });
  return [make(() => input.click()), input];
}

/** A dot of a colour. It is set through the object model, which a strict content security policy allows. */
export function swatch(color: string): HTMLElement {
  const element = h("span", { class: "swatch" });
  element.style.background = color;
  return element;
}

/** A name after the dot of its colour. */
export const keyed = ({ label, color }: { label: string; color: string }): HTMLElement =>
  h("span", { class: "keyed" }, swatch(color), label);

/** Shows a message from the engine. Any lines after the first are a formula, with a mark under the mistake. */
export function message(text: string): HTMLElement {
  const [first, ...rest] = text.split("\n");
  return h("div", { class: "message" }, h("p", {}, first), rest.length > 0 && h("pre", {}, rest.join("\n")));
}

/** Calls `action` at most once in each interval, and always once more after the last request. */
export function throttled(milliseconds: () => number, action: () => void): () => void {
  let waiting = false;
  let wanted = false;
  const request = (): void => {
    wanted = waiting;
    if (waiting) return;
    waiting = true;
    setTimeout(() => {
      waiting = false;
      if (wanted) request();
    }, milliseconds());
    action();
  };
  return request;
}

export function styleSheet(...texts: string[]): CSSStyleSheet {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(texts.join("\n"));
  return sheet;
}

export function dialog(title: string, ...content: Child[]): HTMLDialogElement {
  const element = h("dialog", { "aria-label": title });
  const close = button({ class: "icon", "aria-label": "Close" }, () => element.close(), "×");
  element.append(h("div", { class: "sheet" }, h("div", { class: "title" }, h("h2", {}, title), close), ...content));
  element.addEventListener("click", (event) => event.target === element && element.close());
  element.addEventListener("close", () => element.remove());
  return element;
}
