// Reaches the wasm that a page runs.

/** Runs before the page's own scripts, and notes each wasm instance's exports. */
export function watchWasm() {
  const { instantiate } = WebAssembly;
  window.engines = [];
  WebAssembly.instantiate = async (...args) => {
    const instance = await instantiate(...args);
    window.engines.push(instance.exports);
    return instance;
  };
}
