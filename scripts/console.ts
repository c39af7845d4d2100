/** Builds the console with Vite. */

import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { build } from "vite";
import { licensesOf, ROOT, replaceFile } from "./output.ts";

export async function buildConsole(outdir: string): Promise<void> {
  const built = await build({ root: join(ROOT, "apps/console"), logLevel: "warn", build: { write: false } });
  const output = [built].flat().flatMap((result) => ("output" in result ? result.output : []));
  const files = new Map(output.map((file) => [file.fileName, file.type === "chunk" ? file.code : file.source]));
  for (const [name, contents] of [...files]) if (/\.(js|css)$/.test(name)) files.set(`${name}.gz`, gzipSync(contents));

  // The page is written after the assets that it names, because a server may be running.
  for (const [name, contents] of [...files].sort(([a], [b]) => a.localeCompare(b)))
    replaceFile(join(outdir, name), contents);
  for (const name of readdirSync(join(outdir, "assets")))
    if (!files.has(`assets/${name}`)) rmSync(join(outdir, "assets", name), { force: true });
  const sources = output.flatMap((file) => (file.type === "chunk" ? file.moduleIds : []));
  replaceFile(join(outdir, "THIRD-PARTY-LICENSES.txt"), licensesOf(sources.filter((id) => !id.startsWith("\0"))));
}
