// The memory of a page in Chromium.

import { verify } from "./support.js";

/**
 * The memory that a page uses: the JavaScript and DOM heaps after garbage collection, the wasm memory and how much of it
 * is in use, and the figures' pixels. The page must have been started with `watchWasm`.
 */
export async function usage(page) {
  const devtools = await page.context().newCDPSession(page);
  for (let pass = 0; pass < 3; pass++) await devtools.send("HeapProfiler.collectGarbage");
  const heap = await devtools.send("Runtime.getHeapUsage");
  const { nodes, jsEventListeners: listeners } = await devtools.send("Memory.getDOMCounters");
  const { wasm, used, pixels, instances } = await page.evaluate(() => {
    const canvases = [...document.querySelectorAll("kinelab-figure")].map((figure) =>
      figure.shadowRoot.querySelector("canvas"),
    );
    return {
      instances: window.engines.length,
      wasm: window.engines[0].memory.buffer.byteLength,
      used: window.engines[0].bytesInUse(),
      pixels: canvases.reduce((sum, canvas) => sum + 4 * canvas.width * canvas.height, 0),
    };
  });
  verify(instances === 1, `The page made ${instances} wasm instances.`);
  return { total: heap.usedSize + heap.embedderHeapUsedSize + wasm + pixels, wasm, used, nodes, listeners };
}
