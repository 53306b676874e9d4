// The memory of a page in Chromium.

import { verify } from "./support.js";

/** Runs before the page's own scripts, and notes each wasm instance's memory. */
export function watchWasm() {
  const { instantiate } = WebAssembly;
  window.memories = [];
  WebAssembly.instantiate = async (...args) => {
    const instance = await instantiate(...args);
    window.memories.push(instance.exports.memory);
    return instance;
  };
}

/** The JavaScript and DOM heaps after collection, the wasm memory, and the figures' own pixels. */
export async function usage(page) {
  const devtools = await page.context().newCDPSession(page);
  for (let pass = 0; pass < 3; pass++) await devtools.send("HeapProfiler.collectGarbage");
  const heap = await devtools.send("Runtime.getHeapUsage");
  const { nodes, jsEventListeners: listeners } = await devtools.send("Memory.getDOMCounters");
  const { wasm, pixels, instances } = await page.evaluate(() => {
    const canvases = [...document.querySelectorAll("kinelab-figure")].map((figure) =>
      figure.shadowRoot.querySelector("canvas"),
    );
    return {
      instances: window.memories.length,
      wasm: window.memories[0].buffer.byteLength,
      pixels: canvases.reduce((sum, canvas) => sum + 4 * canvas.width * canvas.height, 0),
    };
  });
  verify(instances === 1, `The page made ${instances} wasm instances.`);
  return { total: heap.usedSize + heap.embedderHeapUsedSize + wasm + pixels, wasm, nodes, listeners };
}
