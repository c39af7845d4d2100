import { setFlagsFromString } from "node:v8";
import type { Service } from "../commands/serve.ts";

/**
 * On a machine with memory to spare, V8 lets garbage grow to three times what is live before it collects. A busy front
 * or decider then holds over 500 MB. A limit on the heap would also stop that, but ends a process that needs more.
 * A replay service on its own has room for more garbage, and is much faster with it.
 */
export function keepHeapSmall(named: readonly Service[]): void {
  const isOnlyReplay = named.length === 1 && named[0] === "replay";
  setFlagsFromString(`--heap-growing-percent=${isOnlyReplay ? 75 : 50}`);
}
