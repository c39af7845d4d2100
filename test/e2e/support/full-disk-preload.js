/** The embedded log cannot be written for as long as the data folder has a file named `full`. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { isMainThread } from "node:worker_threads";

if (isMainThread) {
  const { default: Database } = await import("better-sqlite3");
  const statements = Object.getPrototypeOf(new Database(":memory:").prepare("SELECT 1"));
  const { run } = statements;
  statements.run = function (...values) {
    const isLog = this.database.name.endsWith("log.sqlite") && /^\s*INSERT/i.test(this.source);
    if (isLog && existsSync(join(process.env.HEADGATE_DATA_DIR, "full"))) throw new Error("the disk is full");
    return run.apply(this, values);
  };
}
