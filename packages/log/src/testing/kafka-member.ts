// Holds claims and prints what becomes of them. On SIGTERM it closes the log, and should then exit by itself.
import { openKafkaLog } from "../index.ts";
import { aborted, collect, events, record, silent } from "./records.ts";

const log = await openKafkaLog({ ...JSON.parse(process.argv[2]), clientId: "test", partitions: 1, logger: silent });
process.once("SIGTERM", () => log.close());
await log.append(events, [record("hello")]);
await log.join("group", "tool-events", async ({ partition, signal }) => {
  console.log(`claimed ${partition}`);
  await collect(log.read({ ...events, partition }, { from: 0, signal }));
  await aborted(signal);
  console.log(`lost ${partition}`);
});
