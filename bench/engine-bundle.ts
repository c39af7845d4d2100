/** Runs the engine's benchmark as one bundle, like the product. tsx would name each closure as it is made, at a cost. */
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const pathOf = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));
const outfile = pathOf("../node_modules/.cache/bench-engine.mjs");

await build({
  entryPoints: [pathOf("engine.ts")],
  outfile,
  bundle: true,
  platform: "node",
  target: "node20.19",
  format: "esm",
  banner: {
    js: 'import { createRequire as requireFor } from "node:module"; const require = requireFor(import.meta.url);',
  },
});
process.exitCode = spawnSync(process.execPath, [outfile, ...process.argv.slice(2)], { stdio: "inherit" }).status ?? 1;
