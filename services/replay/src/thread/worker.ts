import { once } from "node:events";
import { gzipSync } from "node:zlib";
import { connect } from "@headgate/event-store";
import { type Open, UnreadableArguments } from "@headgate/replay";
import { Sealer } from "@headgate/sealing";
import { workerData } from "piscina";
import type { Analyst, Shelf, Task, ThreadSetup } from "../protocol.ts";
import { exportPage } from "./exporting.ts";
import { Replaying } from "./replaying.ts";
import { type Decoders, openDecoders, type Source } from "./source.ts";

const setup: ThreadSetup = workerData;
const sealer = new Sealer(setup.keyring);
let decoders: Decoders | undefined;

/** Serves one engagement, until the service closes its port. */
export default async function serve({ tenant, port }: Task): Promise<void> {
  // The port cannot have closed unseen: a request is always queued on it first.
  const closed = once(port, "close");
  decoders ??= await openDecoders(setup);
  const open: Open = (sealed) => {
    try {
      return JSON.parse(sealer.open(tenant, sealed).toString());
    } catch (cause) {
      throw new UnreadableArguments("the arguments cannot be opened", { cause });
    }
  };
  let replaying: Replaying | undefined;
  const shelf = connect<Shelf, Analyst>(port, {
    async replay(order, until) {
      replaying ??= new Replaying(source, order);
      await replaying.advance(until);
    },
    report: async () => gzipSync(JSON.stringify(replaying?.report())),
    exportPage: (query, until) => exportPage(source, query, until),
  });
  const source: Source = {
    tenant,
    shelf,
    decoders,
    keys: { open, fingerprint: (scope) => sealer.fingerprint(tenant, scope) },
  };
  await closed;
  shelf.$close();
}
