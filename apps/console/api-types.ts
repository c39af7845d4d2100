/** Writes the types of the public API from a real server's /openapi.json, so that the console can use nothing else. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import openapiTS, { astToString } from "openapi-typescript";
import { bundle } from "../../scripts/bundle.ts";
import { ROOT } from "../../scripts/output.ts";

// Inside node_modules, where the bundle finds its native dependencies.
const folder = join(ROOT, "node_modules/.cache/headgate-api-types");
rmSync(folder, { recursive: true, force: true });
await bundle(folder);
const env = { HEADGATE_PORT: "0", HEADGATE_DATA_DIR: join(folder, "data") };
const server = spawn(process.execPath, [join(folder, "headgate.js"), "serve"], { env });
server.stderr.pipe(process.stderr);
const closed = once(server, "close");

async function documentUrl(): Promise<URL> {
  for await (const line of createInterface(server.stdout)) {
    const [url] = /\S+\/openapi\.json/.exec(line) ?? [];
    if (url) return new URL(url);
  }
  throw new Error("the server did not start");
}

try {
  const document = await (await fetch(await documentUrl())).text();
  const types = await openapiTS(document, { defaultNonNullable: false, emptyObjectsUnknown: true });
  writeFileSync(new URL("src/api/openapi.d.ts", import.meta.url), astToString(types));
} finally {
  server.kill();
  await closed;
  rmSync(folder, { recursive: true });
}
