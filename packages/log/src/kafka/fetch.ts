/** The two requests that read a partition: Fetch for its records, and ListOffsets for its bounds. */

import Decoder from "kafkajs/src/protocol/decoder.js";
import type { Exchange } from "kafkajs/src/protocol/requests/index.js";
import type { Bounds } from "../port.ts";
import type { KafkaPartition } from "./cluster.ts";
import { REQUEST_TIMEOUT_MS } from "./connection.ts";
import { api, checkCode, onlyPartition, READ_COMMITTED, READ_UNCOMMITTED } from "./protocol.ts";
import type { AbortedTransaction, RecordSet } from "./record-set.ts";
import type { Route } from "./route.ts";

const LONG_POLL_MS = 2000;

/** The most bytes to ask for in one fetch. The broker sends more if a single batch is larger. */
const FETCH_BYTES_MAX = 1024 * 1024;

type Fetched = RecordSet & { readonly clientSideThrottleTime: number };

/** The timestamps that stand for the two ends of a partition. */
const EARLIEST = -2;
const LATEST = -1;

const NO_BYTES = Buffer.alloc(0);

/**
 * The decoder of a Fetch response. kafkajs's own flattens the batches, which loses their bounds and checksums. This one
 * leaves them encoded.
 */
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

/** Waits for committed records from `offset` on. The result is empty if none come within the long poll. */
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

/** Asks the leader for the first offset that a partition keeps, and for its end. */
export async function listBounds(leader: Route, { topic, partition }: KafkaPartition): Promise<Bounds> {
  const offsetAt = async (timestamp: number): Promise<number> => {
    const topics = [{ topic, partitions: [{ partition, timestamp }] }];
    // Under read_committed, someone else's open transaction would hide acknowledged appends that follow it.
    const { responses } = await leader.send(api.listOffsets({ isolationLevel: READ_UNCOMMITTED, topics }));
    return Number(onlyPartition(responses).offset);
  };
  const [start, end] = await Promise.all([offsetAt(EARLIEST), offsetAt(LATEST)]);
  return { start, end };
}
