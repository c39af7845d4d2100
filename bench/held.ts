/** The memory that a process cannot give back. Resident memory also counts garbage, and room that V8 keeps at hand. */
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const SETTLE_MS = 3000;

/** A process that is started with `env` can be weighed. One at a time may use a folder. */
export function scalesIn(folder: string) {
  mkdirSync(folder);
  const read = (name: string) => Number(readFileSync(join(folder, name), { encoding: "utf8", flag: "a+" }));
  const bytesHeld = () =>
    readdirSync(folder)
      .filter((name) => /^\d+-\d+$/.test(name))
      .reduce((sum, name) => sum + read(name), 0);
  return {
    env: { HELD_DIR: folder, NODE_OPTIONS: `--expose-gc --require "${join(import.meta.dirname, "held.cjs")}"` },
    /** The most MiB that the work added to what was held at rest. */
    async addedBy(work) {
      writeFileSync(join(folder, "on"), "");
      await sleep(SETTLE_MS);
      const atRest = bytesHeld();
      let peak = atRest;
      const timer = setInterval(() => {
        peak = Math.max(peak, bytesHeld());
      }, 20);
      await work().finally(() => clearInterval(timer));
      rmSync(join(folder, "on"));
      return Math.round((peak - atRest) / 2 ** 20);
    },
  };
}
