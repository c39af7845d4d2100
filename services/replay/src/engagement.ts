import { MessageChannel } from "node:worker_threads";
import { connect } from "@headgate/event-store";
import type { Desk } from "./parts.ts";
import type { Analyst, Shelf } from "./protocol.ts";
import { openShelf } from "./shelf.ts";
import type { Threads } from "./threads.ts";

export type Engagement = {
  readonly analyst: Analyst;
  /** Calls in hand reject, and the thread is free. */
  end(): void;
};

/** Sets a thread to work on one tenant's history, until `end`, or until the partition is lost. */
export function engage(
  desk: Desk,
  pool: keyof Threads,
  tenant: string,
  noteProgress: Shelf["noteProgress"] = async () => {},
): Engagement {
  desk.signal.throwIfAborted();
  const ending = new AbortController();
  const { port1: ours, port2: port } = new MessageChannel();
  const analyst = connect<Analyst, Shelf>(ours, { ...openShelf(desk, tenant, ending.signal), noteProgress });
  const endWith = (error: Error): void => {
    desk.signal.removeEventListener("abort", end);
    ending.abort(error);
    analyst.$close(error);
    ours.close();
  };
  const end = (): void => endWith(new Error("the work was ended"));
  desk.signal.addEventListener("abort", end);
  desk.threads[pool].run({ tenant, port }, { transferList: [port] }).then(end, endWith);
  return { analyst, end };
}
