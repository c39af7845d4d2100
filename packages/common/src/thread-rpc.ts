/** Remote procedure calls between a service and its worker thread. */
import type { MessagePort } from "node:worker_threads";
import { type BirpcReturn, createBirpc } from "birpc";

const handedOver = new WeakMap<object, readonly ArrayBuffer[]>();

/**
 * Marks a call's result, so that the memory of these arrays is transferred to the caller and not copied. They become
 * empty on this side.
 */
export function markTransferred<Result extends object>(
  result: Result,
  arrays: readonly ArrayBufferView<ArrayBuffer>[],
): Result {
  handedOver.set(
    result,
    arrays.map(({ buffer }) => buffer),
  );
  return result;
}

/**
 * Connects the two sides' functions over a port. Calls have no timeout, because a read of the log waits out any outage.
 */
export function connectThread<Theirs extends object, Ours extends object>(
  port: MessagePort,
  ours: Ours,
): BirpcReturn<Theirs, Ours> {
  return createBirpc<Theirs, Ours>(ours, {
    // birpc puts a result in `r`.
    post: (message) => port.postMessage(message, handedOver.get(message.r)),
    on: (listener) => void port.on("message", listener),
    timeout: -1,
  });
}
