// Uses every part of the log, then prints the modules of kafkajs that it took.
import { createRequire } from "node:module";
import { openKafkaLog } from "../index.ts";
import { events, joinIdle, readAll, record, silent } from "./records.ts";

const log = await openKafkaLog({ ...JSON.parse(process.argv[2]), clientId: "test", partitions: 1, logger: silent });
await log.append(events, [record("hello")]);
await readAll(log, events);
await joinIdle(log);
await log.close();
for (const path of Object.keys(createRequire(import.meta.url).cache)) {
  const name = path.replaceAll("\\", "/").split("/kafkajs/src/")[1];
  if (name !== undefined) console.log(name);
}
