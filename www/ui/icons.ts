// The icons, as strokes on a 24 × 24 grid.

import { button, svg } from "./dom";

const PATHS = {
  play: "M8 5.5v13l10.5-6.5z",
  pause: "M7.5 5.5h2.5v13H7.5zM14 5.5h2.5v13H14z",
  step: "M6.5 6.5v11l8.5-5.5zM18 6v12",
  reset: "M5 12a7 7 0 1 0 2.3-5.2M6.5 3.5v4h4",
  home: "M12 3v3.5M12 17.5V21M3 12h3.5M17.5 12H21M12 6.5a5.5 5.5 0 1 0 0 11a5.5 5.5 0 0 0 0-11",
  expand: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  menu: "M4 7h16M4 12h16M4 17h16",
  share: "M12 15V4M8 7.5l4-4l4 4M5 12v7.5h14V12",
  help: "M9 9.3a3 3 0 1 1 4.3 2.7c-.9.5-1.3 1.1-1.3 2.2M12 18v.1",
  plus: "M12 5v14M5 12h14",
  undo: "M9 5L4.5 9.5L9 14M5 9.5h9a5 5 0 0 1 0 10h-3",
  redo: "M15 5l4.5 4.5L15 14M19 9.5h-9a5 5 0 0 0 0 10h3",
  trash: "M5 7h14M10 4h4M7 7l1 13h8l1-13",
  slider: "M3 12h8M18 12h3M14.5 8.5a3.5 3.5 0 1 0 0 7a3.5 3.5 0 0 0 0-7",
  choices: "M9 7h11M9 12h11M9 17h11M4.5 7v.1M4.5 12v.1M4.5 17v.1",
  image: "M4 5h16v14H4zM4 16l5-5l4 4l2-2l5 5",
  field: "M12 4a8 8 0 1 0 0 16a8 8 0 0 0 0-16c-4.5 4-4.5 12 0 16c4.5-4 4.5-12 0-16M4 12h16",
  scissors:
    "M6.5 4.5a2.5 2.5 0 1 0 0 5a2.5 2.5 0 0 0 0-5M6.5 14.5a2.5 2.5 0 1 0 0 5a2.5 2.5 0 0 0 0-5M8.5 8.5L20 18M8.5 15.5L20 6",
  wand: "M4 20L14 10M16.5 3v3M16.5 9v3M12 7.5h3M18 7.5h3",
  logo: "M2.5 4c4.5 0 6.5 9 7.5 17c.7-7 3-11.5 7-12M19 6a3 3 0 1 0 0 6a3 3 0 0 0 0-6",
};
type Icon = keyof typeof PATHS;

export function icon(name: Icon): SVGElement {
  return svg(
    "svg",
    { viewBox: "0 0 24 24", class: `glyph ${name}`, "aria-hidden": "true" },
    svg("path", { d: PATHS[name] }),
  );
}

export function iconButton(name: Icon, label: string, onClick: () => void): HTMLButtonElement {
  return button({ class: "icon", "aria-label": label, title: label }, onClick, icon(name));
}
