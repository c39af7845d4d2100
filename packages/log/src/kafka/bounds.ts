import type { Bounds } from "../port.ts";
import type { KafkaPartition } from "./cluster.ts";
import { api, onlyPartition, READ_UNCOMMITTED } from "./protocol.ts";
import type { Route } from "./route.ts";

const EARLIEST = -2;
const LATEST = -1;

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
