// Loaded into a server before its own code. Time that passes moves both the date and the uptime, as a suspend does. A
// jump moves only the date. On SIGUSR2 it reads from a file which of the two to set, and to how many milliseconds.
import { readFileSync } from "node:fs";
import os from "node:os";
import { join } from "node:path";
import { getEnvironmentData, isMainThread, setEnvironmentData } from "node:worker_threads";

const [PASSED, JUMPED] = [0, 1];
const offsetsMs = getEnvironmentData("clock") ?? new Float64Array(new SharedArrayBuffer(16));

const RealDate = Date;
const now = () => RealDate.now() + offsetsMs[PASSED] + offsetsMs[JUMPED];
globalThis.Date = new Proxy(RealDate, {
  construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [now()], newTarget),
  get: (target, name) => (name === "now" ? now : Reflect.get(target, name)),
});

const realUptime = os.uptime;
os.uptime = () => realUptime() + offsetsMs[PASSED] / 1000;

if (isMainThread) {
  offsetsMs.set([process.env.CLOCK_OFFSET_MS ?? 0, process.env.CLOCK_JUMP_MS ?? 0]);
  setEnvironmentData("clock", offsetsMs);
  process.on("SIGUSR2", () => {
    const order = readFileSync(join(process.env.HEADGATE_DATA_DIR, "clock"), "utf8");
    const [kind, ms] = order.split(" ");
    offsetsMs[kind === "jump" ? JUMPED : PASSED] = Number(ms);
    console.log(`clock: ${order}`);
  });
}
