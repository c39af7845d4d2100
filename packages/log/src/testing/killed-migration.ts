// Opens a log of format 1, and dies by kill -9 as its migration writes the checksums of a given record.
import Sqlite from "better-sqlite3";
import { openSqliteLog } from "../sqlite/log.ts";
import { silent } from "./records.ts";

const { file, killAtRecord } = JSON.parse(process.argv[2]);
const statements = Object.getPrototypeOf(new Sqlite(":memory:").prepare("SELECT 1"));
const { run } = statements;
let count = 0;
statements.run = function (...values) {
  if (this.source.includes("SET value_checksum") && ++count === killAtRecord) process.kill(process.pid, "SIGKILL");
  return run.apply(this, values);
};
await openSqliteLog({ file, logger: silent }).close();
