// A plain file server on this machine, which can be told to misbehave as real hosts do.

import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join, normalize } from "node:path";

const TYPES = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript",
  ".mjs": "text/javascript",
  ".css": "text/css",
  ".json": "application/json",
  ".wasm": "application/wasm",
  ".svg": "image/svg+xml",
  ".png": "image/png",
  ".webp": "image/webp",
};

/**
 * `folders` maps the start of a path to a folder, and `files` maps a whole path to its contents.
 * `intercept` sees each request first, and returns true if it takes the answer upon itself.
 * Each server has a port of its own, and so is an origin of its own.
 */
export async function serve({ folders = { "/": "dist" }, files = {}, headers = {}, types = {}, intercept } = {}) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const path = normalize(decodeURIComponent(request.url.split("?")[0])).replace(/\/$/, "/index.html");
    const [start, folder] = Object.entries(folders).find(([start]) => path.startsWith(start)) ?? [];
    const body = files[path] ?? (folder && (await readFile(join(folder, path.slice(start.length))).catch(() => null)));
    requests.push({ path, headers: request.headers });
    if (intercept?.(path, request, response)) return;
    const type = { ...TYPES, ...types }[extname(path)] ?? "application/octet-stream";
    response.writeHead(body ? 200 : path === "/favicon.ico" ? 204 : 404, { "Content-Type": type, ...headers });
    response.end(body ?? "");
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const close = () => {
    server.closeAllConnections();
    server.close();
  };
  return { url: `http://127.0.0.1:${server.address().port}/`, files, requests, close };
}
