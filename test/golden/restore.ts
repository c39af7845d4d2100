/** Puts a golden log where a server of either mode will find it. */
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gunzipSync } from "node:zlib";
import Sqlite from "better-sqlite3";
import { MOVABLE_CLOCK } from "../e2e/support/clock.ts";
import { openHistory } from "../support/history.ts";
import { freshEnvironment, type Mode } from "../support/server.ts";

const GOLDEN = join(import.meta.dirname, "v1");

/** A front's questions to other services, which are of no use once it has stopped. */
const PASSING_TOPICS = ["queries", "replies"];

export const goldenFile = (name: string) => gunzipSync(readFileSync(join(GOLDEN, `${name}.gz`)));

/** The keys and ids that the writer was given, and what the released server answered at the end. */
export const manifest = JSON.parse(goldenFile("manifest.json").toString());

export function unpackDataFolder(dataDir: string) {
  const names = readdirSync(join(GOLDEN, "data"), { recursive: true, encoding: "utf8" });
  for (const name of names.filter((each) => each.endsWith(".gz")).map((each) => each.slice(0, -".gz".length))) {
    mkdirSync(dirname(join(dataDir, name)), { recursive: true });
    writeFileSync(join(dataDir, name), goldenFile(join("data", name)), { mode: 0o600 });
  }
}

/** The settings of a server that starts on the golden log, with its clock at the moment when the log ends. */
export async function restoreGolden(mode: Mode) {
  const fresh = freshEnvironment(mode);
  const env = {
    ...fresh,
    ...MOVABLE_CLOCK,
    ...(mode === "kafka" && { HEADGATE_PARTITIONS: "1" }),
    HEADGATE_ADMIN_KEY: manifest.keys.admin,
    HEADGATE_RUNTIME_KEY: manifest.keys.runtime,
    HEADGATE_OPERATOR_KEY: manifest.keys.operator,
    HEADGATE_SINK_FILES: `audit=${join(fresh.HEADGATE_DATA_DIR, "sink.jsonl")}`,
  };
  unpackDataFolder(env.HEADGATE_DATA_DIR);
  if (mode === "kafka") await moveToKafka(env);
  return { ...env, CLOCK_OFFSET_MS: String(manifest.endMs - Date.now()) };
}

/** Both modes store the same records. They are read here with plain SQL, as format version 1 laid them out. */
async function moveToKafka(env) {
  const inFolder = (name: string) => join(env.HEADGATE_DATA_DIR, name);
  const database = new Sqlite(inFolder("log.sqlite"));
  const { log } = await openHistory(env);
  for (const topic of database.prepare("SELECT name FROM topics WHERE end_offset > 0").pluck().all()) {
    if (PASSING_TOPICS.includes(topic)) continue;
    const rows = database.prepare(`SELECT offset, key, headers, value FROM "records:${topic}" ORDER BY offset`).all();
    const records = rows.map(({ key, headers, value }) => ({ key, value, headers: JSON.parse(headers ?? "{}") }));
    const first = await log.append({ topic, partition: 0 }, records);
    if (rows.some(({ offset }, index) => offset !== first + index)) throw new Error(`${topic} has other offsets now`);
  }
  await log.close();
  database.close();
  rmSync(inFolder("log.sqlite"));
  rmSync(inFolder("audit-embedded"), { recursive: true });
  for (const end of ["sqlite", "sqlite-wal"])
    renameSync(inFolder(`spool-embedded.${end}`), inFolder(`spool-kafka.${end}`));
}
