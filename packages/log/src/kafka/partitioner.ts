/** Maps a record's key to a partition. */

/// <reference path="./kafkajs.d.ts" />
import murmur2 from "kafkajs/src/producer/partitioners/default/murmur2.js";

/** The partition that Kafka's default partitioner picks for a key. */
export function partitionOf(key: string, count: number): number {
  return (murmur2(key) & 0x7fffffff) % count;
}
