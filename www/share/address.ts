// Where shared links point.

import { isExported, siteAddress } from "../engine/assets";

/** The address that links point to: the figure's `base`, the address that the site was built for, or the script's folder. */
export function publicAddress(figure: Element): string {
  const configured = figure.getAttribute("base") || PUBLIC_ADDRESS;
  if (/^https?:\/\//.test(configured)) return configured.split("#")[0] ?? "";
  return isExported() ? (location.href.split("#")[0] ?? "") : siteAddress();
}

/** Whether only this machine can open an address. */
export function isPrivate(address: string): boolean {
  const { protocol, hostname } = new URL(address);
  return !protocol.startsWith("http") || /^(localhost|.*\.localhost|127\.[\d.]+|0\.0\.0\.0|\[::1\])$/.test(hostname);
}

/** The script that belongs to a site's address. */
export function scriptAt(address: string): string {
  return new URL("kinelab.js", /\/$|\.html?$/.test(address) ? address : `${address}/`).href;
}
