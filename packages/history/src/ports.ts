import type { MessagePort } from "node:worker_threads";
import { type BirpcReturn, createBirpc } from "birpc";

/** Calls between a service and its thread. They have no timeout, as a read waits out any outage. */
export function connect<Theirs extends object, Ours extends object>(
  port: MessagePort,
  ours: Ours,
): BirpcReturn<Theirs, Ours> {
  return createBirpc<Theirs, Ours>(ours, {
    post: (message) => port.postMessage(message),
    on: (listener) => void port.on("message", listener),
    timeout: -1,
  });
}
