import { setMaxListeners } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openMemoryStore, startDecider } from "@headgate/decider";
import { appendAndAwait } from "@headgate/event-store";
import { openSqliteLog } from "@headgate/log";
import { openCodecs } from "@headgate/schemas";
import { newKeyring, Sealer } from "@headgate/sealing";
import { pino } from "pino";
import { Registry } from "prom-client";
import { onTestFinished } from "vitest";
import { Driver } from "../../../../packages/engine/src/testing/driver.ts";
import * as step from "../../../../packages/engine/src/testing/steps.ts";
import { startApprovals } from "../main.ts";

export { step };
export const NO_FILTER = { status: null, agent: null, session: null, tool: null, rule: null };

const codecs = await openCodecs();
const logger = pino({ level: "silent" });
const DAY_MS = 86_400_000;

/** A SQLite log and a decider, with the tenant `acme`, whose session has read what it may mail only with approval. */
export class World {
  sealer = new Sealer(newKeyring());
  #folder = mkdtempSync(join(tmpdir(), "headgate-test-"));
  log = openSqliteLog({ file: join(this.#folder, "log.sqlite"), logger });
  #parts = { log: this.log, codecs, sealer: this.sealer, logger };
  #closing = new AbortController();
  #running = new Set();
  #front = new Driver();
  #sent = { events: 0, queries: 0 };

  static async open() {
    const world = new World();
    setMaxListeners(0, world.#closing.signal);
    onTestFinished(() => world.#close());
    world.decider = await world.startDecider();
    const policy = step.saved({ session_ttl_seconds: 86_400 });
    for (const each of [step.created(), step.registered("bot"), policy, step.read()]) await world.decide(each);
    return world;
  }

  startDecider() {
    const settings = { snapshotIntervalMs: 20, cachedFactsMax: 1000 };
    return this.#run(startDecider({ ...this.#parts, registry: new Registry(), store: openMemoryStore(), settings }));
  }

  startService(parts = {}) {
    return this.#run(startApprovals({ ...this.#parts, registry: new Registry(), keyRotationMs: DAY_MS, ...parts }));
  }

  /** The outcome of one of the engine's test steps, with a call's contents assessed and sealed as a front would. */
  async decide({ body: given, key = "admin" }) {
    const { body } = this.#front.inputFor({ body: given, key }).event;
    this.#front.rule({ body, key });
    const seal = ({ ciphertext }) => this.sealer.seal("acme", ciphertext);
    const { call } = body;
    const sealed = call && {
      ...call,
      use: { ...call.use, argumentsDigest: this.sealer.digest("arguments", call.use.argumentsDigest) },
      arguments: seal(call.arguments),
      mint: call.mint && { ...call.mint, resource: seal(call.mint.resource) },
    };
    const id = { sender: "front", number: ++this.#sent.events };
    const metadata = { tenant: "acme", id, keyId: key, traceparent: null };
    await appendAndAwait(
      this.#parts,
      { metadata, body: call ? { ...body, call: sealed } : body },
      this.#closing.signal,
    );
    const isCaused = ({ cause }) => cause.sender === id.sender && cause.number === id.number;
    return (await this.first("decisions", isCaused)).outcome;
  }

  /** The id of the request that a call is held on. */
  async hold(call = step.mail()) {
    return (await this.decide(call)).verdict.flow.request.id;
  }

  /** Appends a query, and gives its number. */
  async post(body, tenant = "acme") {
    const id = { sender: "front", number: ++this.#sent.queries };
    await this.log.append({ topic: "queries", partition: 0 }, [
      { key: tenant, value: codecs.queries.encode({ tenant, id, body }) },
    ]);
    return id.number;
  }

  async ask(body, tenant) {
    const number = await this.post(body, tenant);
    return (await this.first("replies", ({ cause }) => cause.number === number)).body;
  }

  list({ filter, ...fields } = {}, tenant = "acme") {
    const page = { before: null, limit: 100, withArguments: false, ...fields };
    return this.ask({ kind: "ListRequests", filter: { ...NO_FILTER, ...filter }, ...page }, tenant);
  }

  async show(id, fields = {}, tenant = "acme") {
    const query = { kind: "ShowRequest", id, withArguments: false, withGrant: false, ...fields };
    return (await this.ask(query, tenant)).requests[0];
  }

  text(sealed) {
    return sealed && this.sealer.open("acme", sealed).toString();
  }

  /** Waits for the first value in a topic that passes the test. */
  async first(topic, test) {
    for await (const value of this.#values(topic)) if (test(value)) return value;
  }

  async all(topic) {
    const values = [];
    const { end } = await this.log.bounds({ topic, partition: 0 });
    for await (const value of this.#values(topic, end)) values.push(value);
    return values;
  }

  async *#values(topic, until) {
    const options = { from: 0, until, signal: this.#closing.signal };
    for await (const { records } of this.log.read({ topic, partition: 0 }, options)) {
      for (const [, value] of await codecs[topic].decodeAll(records)) yield value;
    }
  }

  async #run(starting) {
    const membership = await starting;
    const running = { stop: () => this.#running.delete(running) && membership.leave() };
    this.#running.add(running);
    return running;
  }

  async #close() {
    this.#closing.abort();
    await Promise.all([...this.#running].map(({ stop }) => stop()));
    await this.log.close();
    rmSync(this.#folder, { recursive: true });
  }
}
