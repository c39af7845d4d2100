import { readFileSync } from "node:fs";
import { join } from "node:path";
import { bundle } from "../../scripts/bundle.ts";
import { ROOT } from "../../scripts/output.ts";

// Inside node_modules, where the bundle finds its native dependencies.
export const BUILDS = join(ROOT, "node_modules/.cache");

/** Bundles Headgate into the folder, with one guard taken out. */
export async function buildWithout({ file, edit: [before, after] }, folder: string) {
  const pieces = readFileSync(join(ROOT, file), "utf8").split(before);
  if (pieces.length !== 2) throw new Error(`${file} has "${before}" ${pieces.length - 1} times, and not once`);
  const edited = ({ path }) => (path === join(ROOT, file) ? { contents: pieces.join(after), loader: "ts" } : undefined);
  await bundle(folder, [{ name: "take-out-guard", setup: (build) => build.onLoad({ filter: /\.ts$/ }, edited) }]);
}
