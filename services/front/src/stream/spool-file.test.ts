import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { readSpool, SpoolFile } from "./spool-file.ts";

const spooled = (text) => ({ topic: "tool-events", partition: 0, key: "acme/0", value: Buffer.from(text) });

/** The files as kill -9 would leave them, after three records of which the first has reached the log. */
function crashedSpool() {
  const folder = mkdtempSync(join(tmpdir(), "headgate-spool-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const spool = new SpoolFile(join(folder, "live", "spool.sqlite"));
  spool.remove([spool.insert([spooled("first"), spooled("second")])[0].id]);
  spool.insert([spooled("third")]);
  cpSync(join(folder, "live"), join(folder, "copy"), { recursive: true });
  spool.close();
  return join(folder, "copy", "spool.sqlite");
}

test("after a crash, the spool has the records that were not delivered", () => {
  expect(readSpool(crashedSpool())).toMatchObject([spooled("second"), spooled("third")]);
});

test.each(["value = x'00'", "key = 'acmd/0'", "partition = 1", "topic = 'tool-outputs'"])(
  "a row with %s is refused",
  (change) => {
    const file = crashedSpool();
    new Sqlite(file).exec(`UPDATE postings SET ${change} WHERE id = 2`).close();
    expect(() => readSpool(file)).toThrow(`${file} is damaged: record 2 has changed`);
  },
);

test("a write-ahead log that is damaged or missing is refused", () => {
  const file = crashedSpool();
  const wal = readFileSync(`${file}-wal`);
  wal[wal.indexOf("third")] ^= 1;
  writeFileSync(`${file}-wal`, wal);
  expect(() => readSpool(file)).toThrow("are gone: it or spool.sqlite-wal is damaged or missing");
  rmSync(`${file}-wal`);
  expect(() => readSpool(file)).toThrow("are gone: it or spool.sqlite-wal is damaged or missing");
});
