// The constants and modules that the build supplies.

/** The site's public address, from KINELAB_URL, or else empty. */
declare const PUBLIC_ADDRESS: string;

/** The stamp that tells this build's modules and scene list from those of any other build. */
declare const BUILD: string;

/** The subresource integrity of each wasm module of this build, by its file's name. */
declare const MODULE_DIGESTS: Record<string, string>;

declare module "*.css" {
  const text: string;
  export default text;
}
