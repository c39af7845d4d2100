/** The Produce request, which appends one batch to a partition. */

import Encoder from "kafkajs/src/protocol/encoder.js";
import type { Exchange, Produced } from "kafkajs/src/protocol/requests/index.js";
import type { NewRecord } from "../port.ts";
import type { KafkaPartition } from "./cluster.ts";
import { REQUEST_TIMEOUT_MS } from "./connection.ts";
import { api, checkCode, ErrorCode, isFinalRefusal, onlyPartition } from "./protocol.ts";
import { encodeBatch } from "./record-batch.ts";
import { LEADER_RETRY_MS, retry } from "./retry.ts";
import type { Route } from "./route.ts";

const REPLICATION_TIMEOUT_MS = REQUEST_TIMEOUT_MS - 1000;

const ALL_REPLICAS = -1;

const PRODUCE = api.produce({});

const WRONG_BROKER: ReadonlySet<number> = new Set([
  ErrorCode.unknownTopicOrPartition,
  ErrorCode.leaderNotAvailable,
  ErrorCode.notLeader,
]);

/** Sends the records as one batch, and sends them again only when it is certain that they were not written. */
export function produce(
  leader: Route,
  to: KafkaPartition,
  records: readonly NewRecord[],
  signal: AbortSignal,
): Promise<number> {
  const request = produceRequest(to, encodeBatch(records, Date.now()));
  let unwritten = true;
  const shouldRetry = (error: unknown): boolean => unwritten && !isFinalRefusal(error);

  return retry({ forMs: LEADER_RETRY_MS, signal, shouldRetry }, async () => {
    const connection = await leader.connection();
    unwritten = false;
    const { errorCode, baseOffset } = onlyPartition((await connection.send(request)).topics);
    if (errorCode !== ErrorCode.none) connection.retire();
    // A leader that is replaced while it waits for its replicas gives these codes too, but with the offset at which it
    // wrote.
    unwritten = WRONG_BROKER.has(errorCode) && baseOffset === "-1";
    checkCode(errorCode);
    return Number(baseOffset);
  });
}

function produceRequest({ topic, partition }: KafkaPartition, batch: Buffer): Exchange<Produced> {
  const encode = async (): Promise<Encoder> =>
    new Encoder()
      .writeString(null) // transactional id
      .writeInt16(ALL_REPLICAS)
      .writeInt32(REPLICATION_TIMEOUT_MS)
      .writeInt32(1)
      .writeString(topic)
      .writeInt32(1)
      .writeInt32(partition)
      .writeBytes(batch);
  return { request: { ...PRODUCE.request, encode }, response: PRODUCE.response };
}
