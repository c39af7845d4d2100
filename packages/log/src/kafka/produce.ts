import type { NewRecord } from "../port.ts";
import type { KafkaPartition } from "./cluster.ts";
import { REQUEST_TIMEOUT_MS } from "./connection.ts";
import { api, checkCode, ErrorCode, isFinalRefusal, onlyPartition } from "./protocol.ts";
import { PATIENCE_MS, retrying } from "./retrying.ts";
import type { Route } from "./route.ts";

const REPLICATION_TIMEOUT_MS = REQUEST_TIMEOUT_MS - 1000;

const WRONG_BROKER: ReadonlySet<number> = new Set([
  ErrorCode.unknownTopicOrPartition,
  ErrorCode.leaderNotAvailable,
  ErrorCode.notLeader,
]);

/** Sends the records as one batch, and sends them again only when it is certain that they were not written. */
export function produce(
  leader: Route,
  { topic, partition }: KafkaPartition,
  records: readonly NewRecord[],
  signal: AbortSignal,
): Promise<number> {
  const topicData = [{ topic, partitions: [{ partition, messages: records }] }];
  const request = api.produce({ acks: -1, timeout: REPLICATION_TIMEOUT_MS, topicData });
  let unwritten = true;
  const again = (error: unknown): boolean => unwritten && !isFinalRefusal(error);

  return retrying({ forMs: PATIENCE_MS, signal, again }, async () => {
    const connection = await leader.connection();
    unwritten = false;
    const { errorCode, baseOffset } = onlyPartition((await connection.send(request)).topics);
    if (errorCode !== ErrorCode.none) connection.retire();
    // A leader deposed while it waits for its replicas gives these codes too, but with the offset it wrote at.
    unwritten = WRONG_BROKER.has(errorCode) && baseOffset === "-1";
    checkCode(errorCode);
    return Number(baseOffset);
  });
}
