// A parent process for tests to signal. On SIGINT it shuts down as the product does: slowly, still using its servers.
import { setTimeout as sleep } from "node:timers/promises";
import { Redis } from "ioredis";
import { startKafka, startRedis } from "../index.ts";

const options = { dataDir: process.argv[2] ?? ".", say: console.error };
const [kafka, redis] = await Promise.all([startKafka(options), startRedis(options)]);

process.once("SIGINT", async () => {
  await sleep(500);
  const client = new Redis(redis.url, { retryStrategy: null });
  await client.set("last-words", "goodbye");
  await client.quit();
  await Promise.all([kafka.stop(), redis.stop()]);
});
console.log(JSON.stringify({ brokers: kafka.brokers, url: redis.url, how: kafka.how }));
