// The QR code of a link.

import { encode } from "uqr";
import { svg } from "../ui/dom";

/** The most characters that a QR code holds. */
const QR_CAPACITY = 2900;

export const TOO_LONG = "This link is too long for a QR code.";

/** A link's QR code, or undefined if the link is too long for one. */
export function qrCode(link: string): SVGSVGElement | undefined {
  if (link.length > QR_CAPACITY) return undefined;
  const { data, size } = encode(link, { ecc: link.length < 300 ? "M" : "L", border: 4 });
  const modules = data.flatMap((row, y) => row.flatMap((isDark, x) => (isDark ? `M${x} ${y}h1v1h-1z` : [])));
  const frame = {
    width: 8 * size,
    height: 8 * size,
    viewBox: `0 0 ${size} ${size}`,
    role: "img",
    "aria-label": "QR code of the link",
    "shape-rendering": "crispEdges",
  };
  return svg(
    "svg",
    frame,
    svg("rect", { width: size, height: size, fill: "#fff" }),
    svg("path", { d: modules.join("") }),
  );
}
