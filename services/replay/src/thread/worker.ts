/** The entry file of the replay service's worker threads. */

import { once } from "node:events";
import { gzipSync } from "node:zlib";
import { connectThread } from "@headgate/common/thread-rpc";
import { type OpenArguments, UnreadableArguments } from "@headgate/replay";
import { Sealer } from "@headgate/sealing";
import { workerData } from "piscina";
import type { HistoryReader, ReplayWorker, Task, ThreadSetup } from "../protocol.ts";
import { exportPage } from "./export.ts";
import { LogReplay } from "./log-replay.ts";
import { type Decoders, type HistorySource, openDecoders } from "./source.ts";

const setup: ThreadSetup = workerData;
const sealer = new Sealer(setup.keyring);
let decoders: Decoders | undefined;

/** Serves one lease, until the service closes its port. */
export default async function serve({ tenant, port }: Task): Promise<void> {
  // The port cannot have closed unseen: a request is always queued on it first.
  const closed = once(port, "close");
  decoders ??= await openDecoders(setup);
  const open: OpenArguments = (sealed) => {
    try {
      return JSON.parse(sealer.open(tenant, sealed).toString());
    } catch (cause) {
      throw new UnreadableArguments("the arguments cannot be opened", { cause });
    }
  };
  let logReplay: LogReplay | undefined;
  const history = connectThread<HistoryReader, ReplayWorker>(port, {
    async replay(request, until) {
      logReplay ??= new LogReplay(source, request);
      await logReplay.advance(until);
    },
    report: async () => gzipSync(JSON.stringify(logReplay?.report())),
    exportPage: (query, until) => exportPage(source, query, until),
  });
  const source: HistorySource = {
    tenant,
    history,
    decoders,
    keys: { open, fingerprint: (scope) => sealer.fingerprint(tenant, scope) },
  };
  await closed;
  history.$close();
}
