// What the build supplies.

/** The site's public address, from KINELAB_URL, or else empty. */
declare const PUBLIC_ADDRESS: string;

declare module "*.css" {
  const text: string;
  export default text;
}
