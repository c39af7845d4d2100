/** Starts a local Kafka and Redis, for `headgate serve --kafka` and for the tests. */

export { findKafka, startKafka } from "./kafka.ts";
export { type KafkaCluster, type KafkaNode, startKafkaCluster } from "./kafka-cluster.ts";
export { startRedis } from "./redis.ts";
export { type LocalServer, type StartOptions, Unavailable } from "./server.ts";
