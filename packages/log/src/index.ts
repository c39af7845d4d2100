export { Appender } from "./appender.ts";
export { recordBytes } from "./checks.ts";
export { appendAt, type Landing, landedInPlace } from "./fence.ts";
export { type KafkaLogOptions, openKafkaLog } from "./kafka/log.ts";
export { partitionOf } from "./kafka/partitioner.ts";
export * from "./port.ts";
export { openSqliteLog, type SqliteLogOptions } from "./sqlite/log.ts";
export { workTogether } from "./together.ts";
export { pause } from "./waiting.ts";
