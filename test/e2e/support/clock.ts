import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

/** The settings of a server whose clock `setClock` and `jumpClock` can move. A broker's clock stays as it is. */
export const MOVABLE_CLOCK = { NODE_OPTIONS: `--import=${new URL("clock-preload.js", import.meta.url)}` };

/** Makes it seem to the server that this much more time has passed than really has. */
export const setClock = (server, offsetSeconds: number) => move(server, "pass", offsetSeconds);

/** Makes the server's system clock wrong by this much, while no extra time passes. Zero puts it right again. */
export const jumpClock = (server, offsetSeconds: number) => move(server, "jump", offsetSeconds);

async function move({ env, process }, kind: string, offsetSeconds: number) {
  const order = `${kind} ${offsetSeconds * 1000} ${randomUUID()}`;
  writeFileSync(join(env.HEADGATE_DATA_DIR, "clock"), order);
  process.child.kill("SIGUSR2");
  await process.prints(new RegExp(`clock: ${order}`));
}
