// Places on an element, in its own pixels.

export type Pixel = [number, number];

export const pixelDistance = (a: Pixel, b: Pixel): number => Math.hypot(a[0] - b[0], a[1] - b[1]);

/** The place of a mouse event in an element's own pixels, which are not the screen's if a slide deck has scaled it. */
export function placeOn(element: Element, { clientX, clientY }: MouseEvent): Pixel {
  const { left, top, width, height } = element.getBoundingClientRect();
  return [((clientX - left) * element.clientWidth) / width, ((clientY - top) * element.clientHeight) / height];
}
