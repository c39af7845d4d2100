/** Bundles the server and the command with esbuild, and compiles the client. */

import { execFile } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import { build, type Plugin } from "esbuild";
import manifest from "../package.json" with { type: "json" };
import { licensesOf, ROOT, replaceFile } from "./output.ts";

const ENTRY_POINTS = {
  headgate: "apps/cli/src/main.ts",
  "front-worker": "services/front/src/threads/worker.ts",
  "scan-worker": "services/recorder/src/scan-worker.ts",
  "replay-worker": "services/replay/src/thread/worker.ts",
  "sinks-worker": "services/sinks/src/thread/worker.ts",
};

/** The hook is a single file, so that a team can copy it by itself and a policy can guard it by its name. */
const HOOK_SCRIPT = { "claude-code-hook": "apps/cli/src/hook/main.ts" };

const FOR_NODE = {
  absWorkingDir: ROOT,
  bundle: true,
  platform: "node",
  target: "node20.19",
  format: "esm",
  legalComments: "none",
  write: false,
} as const;

/** Everything but the package's own dependencies goes in, and with it the patches that we apply to libraries. */
export async function bundle(outdir: string, plugins: Plugin[] = []): Promise<void> {
  const hook = await build({ ...FOR_NODE, entryPoints: HOOK_SCRIPT, outdir, plugins });
  const { outputFiles: shared, metafile } = await build({
    ...FOR_NODE,
    entryPoints: ENTRY_POINTS,
    outdir,
    // A command then loads none of the server, and a server's thread only its own part.
    splitting: true,
    // The policy packs, which vitest reads as text too by their `?raw`.
    loader: { ".yaml": "text" },
    external: Object.keys(manifest.dependencies),
    banner: {
      js: 'import { createRequire as requireFor } from "node:module"; const require = requireFor(import.meta.url);',
    },
    metafile: true,
    plugins,
  });
  const outputFiles = [...shared, ...hook.outputFiles];
  // The chunks are written first, because a server may be starting from an entry point that names them.
  const entryNames = Object.keys(ENTRY_POINTS).map((name) => `${name}.js`);
  const rankOf = ({ path }: { path: string }) => Number(entryNames.includes(basename(path)));
  for (const { path, contents } of outputFiles.toSorted((a, b) => rankOf(a) - rankOf(b))) replaceFile(path, contents);
  const written = new Set(outputFiles.map(({ path }) => basename(path)));
  for (const name of readdirSync(outdir)) if (name.endsWith(".js") && !written.has(name)) rmSync(join(outdir, name));
  replaceFile(join(outdir, "THIRD-PARTY-LICENSES.txt"), licensesOf(Object.keys(metafile.inputs)));
}

/** Compiles the client apart from the bundle, so that it shares no chunk with the server. tsc also writes its types. */
export async function compileClient(outdir: string): Promise<void> {
  rmSync(outdir, { recursive: true, force: true });
  const tsc = join(ROOT, "node_modules/typescript/bin/tsc");
  const args = [tsc, "--project", "packages/client", "--noEmit", "false", "--outDir", outdir];
  await promisify(execFile)(process.execPath, args, { cwd: ROOT });
}
