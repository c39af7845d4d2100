/** Decisions a second over HTTP, in both modes. Every answer is checked, so a fast wrong one does not count. */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { ADMIN_KEY, Client, RUNTIME_KEY } from "../support/client.ts";
import { headgate, urlOf } from "../support/process.ts";
import { policy } from "../support/story.ts";
import { load, MACHINE } from "./load.ts";

const { values: options } = parseArgs({
  options: {
    mode: { type: "string", multiple: true, default: ["embedded", "kafka"] },
    connections: { type: "string", multiple: true, default: ["64", "1"] },
    seconds: { type: "string", default: "10" },
    "warm-up": { type: "string", default: "15" },
  },
});

async function measure(mode: string) {
  const dataDir = mkdtempSync(join(tmpdir(), "headgate-bench-"));
  const server = headgate(mode === "kafka" ? ["serve", "--kafka"] : ["serve"], {
    HEADGATE_PORT: "0",
    HEADGATE_DATA_DIR: dataDir,
    HEADGATE_ADMIN_KEY: ADMIN_KEY,
    HEADGATE_RUNTIME_KEY: RUNTIME_KEY,
  });
  try {
    const admin = new Client(await urlOf(server), ADMIN_KEY);
    await admin.register();
    await admin.savePolicy(policy);
    await load(admin.url, 64, Number(options["warm-up"]));
    const rows = [];
    for (const connections of options.connections.map(Number)) {
      rows.push({ mode, connections, ...(await load(admin.url, connections, Number(options.seconds))) });
    }
    return rows;
  } finally {
    await server.stop();
    rmSync(dataDir, { recursive: true });
  }
}

console.log(`${MACHINE}, shared by the load and all servers`);
const rows = [];
for (const mode of options.mode) {
  console.log(`Measuring ${mode}...`);
  rows.push(...(await measure(mode)));
}
console.table(rows);
process.exitCode = rows.some(({ wrong }) => wrong > 0) ? 1 : 0;
