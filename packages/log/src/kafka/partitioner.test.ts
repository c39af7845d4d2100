import { Partitioners } from "kafkajs";
import { expect, test } from "vitest";
import { range } from "../testing/records.ts";
import { partitionOf } from "./partitioner.ts";

test("keys go where Kafka's default partitioner sends them", () => {
  const partitionMetadata = range(12).map((partitionId) => ({ partitionId, leader: 1 }));
  const stock = Partitioners.DefaultPartitioner();
  const keys = ["", "é/0", ...range(200).map((index) => `tenant-${index}/0`)];
  const partitions = keys.map((key) => partitionOf(key, 12));
  expect(partitions).toStrictEqual(keys.map((key) => stock({ topic: "t", partitionMetadata, message: { key } })));
  expect(new Set(partitions)).toStrictEqual(new Set(range(12)));
});
