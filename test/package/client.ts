import assert from "node:assert/strict";
import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../scripts/output.ts";
import { launch } from "../support/process.ts";

/** `headgate/client`, as installed in the project, has its types, imports only its own files, and blocks the leak. */
export async function expectClientToWork(project: string, url: string, key: string) {
  async function node(...args: string[]) {
    const env = { HEADGATE_URL: url, HEADGATE_KEY: key };
    const { code, stdout, stderr } = await launch(process.execPath, args, env, project).exited;
    assert.equal(code, 0, stdout + stderr);
    return stdout;
  }
  const folder = join(project, "node_modules/headgate/dist/client");
  const sources = readdirSync(folder).map((name) => readFileSync(join(folder, name), "utf8"));
  const imports = [...sources.join("\n").matchAll(/\b(?:from |import ?\(?)"([^"]+)"/g)].map(([, path]) => path);
  assert.deepEqual([...new Set(imports.map((path) => path.slice(0, 2)))], ["./"]);

  copyFileSync(join(import.meta.dirname, "consumer.mts"), join(project, "consumer.mts"));
  await node(join(ROOT, "node_modules/typescript/bin/tsc"), "--strict", "--module", "nodenext", "consumer.mts");
  assert.deepEqual(JSON.parse(await node("consumer.mjs")), [8, 201, ["never-publish"], "blocked"]);
}
