/** How much each kind of hook adds to a tool call of the real Claude Code. Run it with tsx, after a build. */
import { randomUUID } from "node:crypto";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { converse, environmentIn, installClaude } from "../test/claude-code/support/claude.ts";
import { startModel } from "../test/claude-code/support/model.ts";
import { commandFor } from "../test/e2e/support/command.ts";
import { Client } from "../test/support/client.ts";
import { headgate, urlOf } from "../test/support/process.ts";

const CALLS = 40;
/** A real model takes time to answer, in which Claude Code finishes its writing. */
const THINKING_MS = 250;

const root = mkdtempSync(join(tmpdir(), "headgate-bench-"));
for (const folder of ["home", "tmp", "project"]) mkdirSync(join(root, folder));
const file_path = join(root, "project/notes.txt");
writeFileSync(file_path, "A line of ordinary text\n".repeat(200));

const keys = { HEADGATE_ADMIN_KEY: randomUUID(), HEADGATE_RUNTIME_KEY: randomUUID() };
const server = headgate(["serve"], { ...keys, HEADGATE_PORT: "0", HEADGATE_DATA_DIR: join(root, "data") });
const model = await startModel();
try {
  const admin = new Client(await urlOf(server), keys.HEADGATE_ADMIN_KEY);
  const printed = async (line: string) => (await commandFor(admin)(line)).stdout;
  const policy = JSON.parse(await printed("init --domain acme.example --pack claude-code --json --out -"));
  await admin.savePolicy({ ...policy, mode: "enforce" });
  await admin.register("claude-code");
  const kinds = { none: "{}", http: await printed("hooks --http"), command: await printed("hooks") };
  const env = { ...environmentIn(root, model.url), HEADGATE_RUNTIME_KEY: keys.HEADGATE_RUNTIME_KEY };

  for (const [kind, settings] of Object.entries(kinds)) {
    const times: number[] = [];
    let calledAtMs = 0;
    model.scripts.main = Array.from({ length: CALLS + 1 }, (_, index) => async () => {
      if (index > 0) times.push(performance.now() - calledAtMs);
      await sleep(THINKING_MS);
      calledAtMs = performance.now();
      return { name: "Read", input: { file_path, offset: index + 1 } };
    });
    await converse(await installClaude(), ["--settings", settings], ["Go on."], { cwd: join(root, "project"), env });
    if (!model.results().at(-1)?.includes("ordinary text")) throw new Error(`A call failed: ${model.results().at(-1)}`);
    const [median, p90] = [0.5, 0.9].map((share) => times.toSorted((a, b) => a - b)[CALLS * share].toFixed(0));
    console.log(`${kind}: ${median} ms from a call to its result, p90 ${p90} ms, load ${loadavg()[0].toFixed(1)}`);
  }
} finally {
  await Promise.all([model.close(), server.stop()]);
  rmSync(root, { recursive: true, force: true });
}
