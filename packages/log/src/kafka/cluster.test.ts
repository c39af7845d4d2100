import { expect, test } from "vitest";
import { Cluster } from "./cluster.ts";

test.each(["kafka", "kafka:0", "kafka:70000", "kafka://broker:9092", ""])("the address %j is refused", (broker) => {
  expect(() => new Cluster(["[::1]:9092", "kafka-1.local:9092", broker], "test")).toThrow(
    `the Kafka broker "${broker}" is not of the form host:port`,
  );
});
