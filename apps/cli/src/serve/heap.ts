import { setFlagsFromString } from "node:v8";

/**
 * On a machine with memory to spare, V8 lets garbage grow to three times what is live before it collects. A busy front
 * or decider then holds over 500 MB. A limit on the heap would also stop that, but ends a process that needs more.
 */
export function keepHeapSmall(): void {
  setFlagsFromString("--heap-growing-percent=50");
}
