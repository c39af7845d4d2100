// Loaded into every thread of a process. While the file `on` is in HELD_DIR, each collects its garbage again and again,
// and keeps there the bytes that it then holds.
const { existsSync, renameSync, rmSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { threadId } = require("node:worker_threads");

const file = join(process.env.HELD_DIR, `${process.pid}-${threadId}`);

function weigh() {
  if (existsSync(join(process.env.HELD_DIR, "on"))) {
    globalThis.gc();
    const { heapUsed, external } = process.memoryUsage();
    writeFileSync(`${file}.new`, String(heapUsed + external));
    renameSync(`${file}.new`, file);
  }
  setTimeout(weigh, 100).unref();
}

weigh();
process.on("exit", () => rmSync(file, { force: true }));
