import { execFile } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { build, type Metafile, type Plugin } from "esbuild";
import manifest from "../package.json" with { type: "json" };

export const ROOT = fileURLToPath(new URL("..", import.meta.url));

const ENTRY_POINTS = {
  headgate: "apps/cli/src/main.ts",
  "body-worker": "services/front/src/http/body-reading.ts",
  "scan-worker": "services/recorder/src/scan-worker.ts",
  "replay-worker": "services/replay/src/thread/worker.ts",
  "sinks-worker": "services/sinks/src/thread/worker.ts",
};

/** Everything but the package's own dependencies goes in, and with it the patches that we apply to libraries. */
export async function bundle(outdir: string, plugins: Plugin[] = []): Promise<void> {
  const { outputFiles, metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints: ENTRY_POINTS,
    outdir,
    bundle: true,
    // A command then loads none of the server, and a server's thread only its own part.
    splitting: true,
    platform: "node",
    target: "node20.19",
    format: "esm",
    // The policy packs, which vitest reads as text too by their `?raw`.
    loader: { ".yaml": "text" },
    external: Object.keys(manifest.dependencies),
    banner: {
      js: 'import { createRequire as requireFor } from "node:module"; const require = requireFor(import.meta.url);',
    },
    legalComments: "none",
    metafile: true,
    write: false,
    plugins,
  });
  // The chunks first, as a server may be starting from an entry point that names them.
  const entryNames = Object.keys(ENTRY_POINTS).map((name) => `${name}.js`);
  const rankOf = ({ path }: { path: string }) => Number(entryNames.includes(basename(path)));
  for (const { path, contents } of outputFiles.toSorted((a, b) => rankOf(a) - rankOf(b))) replaceFile(path, contents);
  const written = new Set(outputFiles.map(({ path }) => basename(path)));
  for (const name of readdirSync(outdir)) if (name.endsWith(".js") && !written.has(name)) rmSync(join(outdir, name));
  replaceFile(join(outdir, "THIRD-PARTY-LICENSES.txt"), licenses(metafile));
}

/** Apart from the bundle, so that it shares no chunk with the server. tsc also writes its types. */
export async function compileClient(outdir: string): Promise<void> {
  rmSync(outdir, { recursive: true, force: true });
  const tsc = join(ROOT, "node_modules/typescript/bin/tsc");
  const args = [tsc, "--project", "packages/client", "--noEmit", "false", "--outDir", outdir];
  await promisify(execFile)(process.execPath, args, { cwd: ROOT });
}

/** In one step, as a server may be starting from the file. */
function replaceFile(path: string, contents: string | Uint8Array): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.${process.pid}`, contents, { mode: path.endsWith("headgate.js") ? 0o755 : 0o644 });
  renameSync(`${path}.${process.pid}`, path);
}

function licenses({ inputs }: Metafile): string {
  const folders = new Set(
    Object.keys(inputs).flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []),
  );
  const notices = [...folders].sort().map((folder) => {
    const read = (file: string): string => readFileSync(join(ROOT, folder, file), "utf8");
    const { name, version, license } = JSON.parse(read("package.json"));
    const texts = readdirSync(join(ROOT, folder)).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    return [`== ${name} ${version} (${license}) ==`, ...texts.map(read)].join("\n\n");
  });
  return notices.join("\n\n");
}
