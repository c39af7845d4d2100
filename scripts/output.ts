/** Helpers for writing the build's output. */

import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));

/** Replaces a file atomically, because a server may be starting from it. */
export function replaceFile(path: string, contents: string | Uint8Array): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.${process.pid}`, contents, { mode: path.endsWith("headgate.js") ? 0o755 : 0o644 });
  renameSync(`${path}.${process.pid}`, path);
}

/** The licence texts of the packages that these bundled files belong to. */
export function licensesOf(files: readonly string[]): string {
  const folders = new Set(files.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  const notices = [...folders].sort().map((folder) => {
    const read = (file: string): string => readFileSync(join(resolve(ROOT, folder), file), "utf8");
    const { name, version, license } = JSON.parse(read("package.json"));
    const texts = readdirSync(resolve(ROOT, folder)).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    return [`== ${name} ${version} (${license}) ==`, ...texts.map(read)].join("\n\n");
  });
  return notices.join("\n\n");
}
