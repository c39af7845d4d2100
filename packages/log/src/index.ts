/**
 * The ordered log: its contract, its Kafka and SQLite implementations, and helpers for writing to it and checking it.
 */

export { Appender } from "./appender.ts";
export { recordBytes } from "./checks.ts";
export { runClaimJobs } from "./claims.ts";
export { appendAt, landedInPlace } from "./fence.ts";
export { inspectKafkaLog, type KafkaInspection, type KafkaLogOptions, openKafkaLog } from "./kafka/log.ts";
export { partitionOf } from "./kafka/partitioner.ts";
export { SASL_MECHANISMS } from "./kafka/sasl.ts";
export { findWrongSettings, settingsFor } from "./kafka/topic-settings.ts";
export { type FoundTopic, grownTopics, lostTopics, RESTORE_LOG_ADVICE } from "./kafka/topics.ts";
export * from "./port.ts";
export { EndFile, readEnds } from "./sqlite/end-file.ts";
export { DiskFull, FileDamaged, isCorruption, isLocked, isOutOfRoom } from "./sqlite/errors.ts";
export { closeAfter, createPrivately, openShared, openToRead, setAside, structuralProblems } from "./sqlite/files.ts";
export { inspectSqliteLog, type SqliteInspection } from "./sqlite/inspection.ts";
export { openSqliteLog, type SqliteLogOptions } from "./sqlite/log.ts";
export { type Salvage, salvageSqliteLog } from "./sqlite/salvage.ts";
export { type Damage, describeDamage } from "./sqlite/verification.ts";
