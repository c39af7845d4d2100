/** The least that a call can cost on Kafka: Fastify, the log there and back, and no other work. A process of its own. */
import { Appender, appendAt, landedInPlace, openKafkaLog } from "@headgate/log";
import Fastify from "fastify";
import { pino } from "pino";

const brokers = process.argv[2].split(",");
const logger = pino({ level: "warn" });
const log = await openKafkaLog({ brokers, clientId: "floor", topicPrefix: "floor.", partitions: 1, logger });
const [inputs, decisions] = (["tool-events", "decisions"] as const).map((topic) => ({ topic, partition: 0 }));
const [inputsEnd, decisionsEnd] = [(await log.bounds(inputs)).end, (await log.bounds(decisions)).end];
const { signal } = new AbortController();
const appender = new Appender(log);
const waiting = new Map();
let calls = 0;

async function decide() {
  let offset = decisionsEnd;
  for await (const { records } of log.read(inputs, { from: inputsEnd, signal })) {
    const { kind } = await appendAt(log, decisions, offset, records);
    if (kind !== "landed") throw new Error(`an append ended as ${kind}`);
    offset += records.length;
  }
}

async function answer() {
  for await (const { records } of log.read(decisions, { from: decisionsEnd, signal })) {
    for (const { key, value } of records.filter(landedInPlace)) {
      waiting.get(key).send(value);
      waiting.delete(key);
    }
  }
}

const app = Fastify();
app.addContentTypeParser("application/json", { parseAs: "buffer" }, (_request, bytes, done) => done(null, bytes));
app.post("/v1/shield/tool/check", (request, reply) => {
  const key = String(calls++);
  waiting.set(key, reply);
  void appender.append(inputs, { key, value: request.body });
});
console.log(`serving at ${await app.listen({ host: "127.0.0.1", port: 0 })}`);
await Promise.all([decide(), answer()]);
