// What the build supplies.

/** The site's public address, from KINELAB_URL, or else empty. */
declare const PUBLIC_ADDRESS: string;

/** Tells the modules and the scene list of this build from those of any other. */
declare const BUILD: string;

/** The subresource integrity of each wasm module of this build, by its file's name. */
declare const MODULE_DIGESTS: Record<string, string>;

declare module "*.css" {
  const text: string;
  export default text;
}
