// Loaded into every thread of a process. While the file `on` is in HELD_DIR, each collects its garbage again and again,
// and keeps there the bytes that it then holds.
const { existsSync, renameSync, rmSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { threadId } = require("node:worker_threads");

const file = join(process.env.HELD_DIR, `${process.pid}-${threadId}`);

function weigh() {
  const startMs = performance.now();
  if (existsSync(join(process.env.HELD_DIR, "on"))) {
    globalThis.gc();
    const { heapUsed, external } = process.memoryUsage();
    writeFileSync(`${file}.new`, String(heapUsed + external));
    renameSync(`${file}.new`, file);
  }
  // A thread with a large heap would otherwise keep the cores from the replay's thread, whose priority is low.
  setTimeout(weigh, Math.max(100, 10 * (performance.now() - startMs))).unref();
}

weigh();
process.on("exit", () => rmSync(file, { force: true }));
