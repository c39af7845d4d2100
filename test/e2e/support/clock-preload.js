// Loaded into a server before its own code. On SIGUSR2 it moves the clock by the milliseconds that a file names.
import { readFileSync } from "node:fs";
import { join } from "node:path";

const RealDate = Date;
let offsetMs = Number(process.env.CLOCK_OFFSET_MS ?? 0);
const now = () => RealDate.now() + offsetMs;

globalThis.Date = new Proxy(RealDate, {
  construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [now()], newTarget),
  get: (target, name) => (name === "now" ? now : Reflect.get(target, name)),
});

process.on("SIGUSR2", () => {
  const order = readFileSync(join(process.env.HEADGATE_DATA_DIR, "clock"), "utf8");
  offsetMs = Number.parseInt(order, 10);
  console.log(`clock: ${order}`);
});
