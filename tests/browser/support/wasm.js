// Reaches the wasm that a page runs.

/** Runs before the page's own scripts, and notes each wasm instance's exports. */
export function watchWasm() {
  const { instantiateStreaming } = WebAssembly;
  window.engines = [];
  WebAssembly.instantiateStreaming = async (...args) => {
    const result = await instantiateStreaming(...args);
    window.engines.push(result.instance.exports);
    return result;
  };
}
