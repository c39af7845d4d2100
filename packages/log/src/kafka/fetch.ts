import Decoder from "kafkajs/src/protocol/decoder.js";
import type { Exchange } from "kafkajs/src/protocol/requests/index.js";
import type { KafkaPartition } from "./cluster.ts";
import { REQUEST_TIMEOUT_MS } from "./connection.ts";
import { api, checkCode, READ_COMMITTED } from "./protocol.ts";
import type { AbortedTransaction, RecordSet } from "./record-set.ts";
import type { Route } from "./route.ts";

const LONG_POLL_MS = 2000;

/** The broker goes past this to send one whole batch. */
const FETCH_BYTES_MAX = 1024 * 1024;

type Fetched = RecordSet & { readonly clientSideThrottleTime: number };

const NO_BYTES = Buffer.alloc(0);

/** kafkajs's own decoder flattens the batches, and so loses their bounds and checksums. This one leaves them whole. */
const response: Exchange<Fetched>["response"] = {
  async decode(payload) {
    const decoder = new Decoder(payload);
    const clientSideThrottleTime = decoder.readInt32();
    checkCode(decoder.readInt16());
    decoder.forward(4); // session id
    const topics = decoder.readArray(() => {
      decoder.readString();
      return decoder.readArray(() => decodePartition(decoder));
    });
    // A throttled fetch is answered with no partitions.
    const { bytes, aborted } = topics[0]?.[0] ?? { bytes: NO_BYTES, aborted: [] };
    return { bytes, aborted, clientSideThrottleTime };
  },
  parse: async (decoded) => decoded,
};

/** Waits for committed records from `offset` on, and gives an empty set if none come in time. */
export function fetchFrom(leader: Route, { topic, partition }: KafkaPartition, offset: number): Promise<RecordSet> {
  const { request } = api.fetch({
    isolationLevel: READ_COMMITTED,
    maxWaitTime: LONG_POLL_MS,
    minBytes: 1,
    maxBytes: FETCH_BYTES_MAX,
    topics: [{ topic, partitions: [{ partition, fetchOffset: offset, maxBytes: FETCH_BYTES_MAX }] }],
  });
  return leader.send({ request, response }, LONG_POLL_MS + REQUEST_TIMEOUT_MS);
}

function decodePartition(decoder: Decoder): RecordSet {
  decoder.forward(4); // partition
  checkCode(decoder.readInt16());
  decoder.forward(24); // high watermark, last stable offset, log start offset
  const aborted = decoder.readArray(
    (): AbortedTransaction => ({ producerId: decoder.readInt64(), firstOffset: Number(decoder.readInt64()) }),
  );
  decoder.forward(4); // preferred read replica
  return { aborted, bytes: decoder.readBytes() ?? NO_BYTES };
}
