import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

/** The settings of a server whose clock `setClock` can move. A broker's clock stays as it is. */
export const MOVABLE_CLOCK = { NODE_OPTIONS: `--import=${new URL("clock-preload.js", import.meta.url)}` };

export async function setClock({ env, process }, offsetSeconds: number) {
  const order = `${offsetSeconds * 1000} ${randomUUID()}`;
  writeFileSync(join(env.HEADGATE_DATA_DIR, "clock"), order);
  process.child.kill("SIGUSR2");
  await process.prints(new RegExp(`clock: ${order}`));
}
