import { sampleEvents } from "@headgate/audit/testing";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { documentsOf } from "../../services/sinks/src/delivery/formats/index.ts";
import { newCertificate } from "../../services/sinks/src/delivery/transports/testing/certificate.ts";
import {
  all,
  asJson,
  HOSTILE_TEXT,
  kindsOf,
  numbered,
  opened,
  SERVER_INFO,
} from "../../services/sinks/src/delivery/transports/testing/sending.ts";
import { startOpenSearch } from "./opensearch.ts";
import { startRsyslog } from "./rsyslog.ts";

const FIRST_START_MS = 20 * 60_000;
const POLL = { timeout: 30_000 };

const samples = sampleEvents();
const blocked = samples.find(({ action }) => action === "block");
const hostile = [HOSTILE_TEXT, HOSTILE_TEXT.repeat(2000)].map((text, place) => ({
  ...blocked,
  ...Object.fromEntries(["agent", "session_id", "user", "tool", "message"].map((field) => [field, text])),
  id: `hostile-${place}`,
}));
const events = [...samples, ...hostile];

describe.each(["tcp", "tls"])("rsyslog over %s", (input) => {
  async function started() {
    const rsyslog = await startRsyslog();
    onTestFinished(() => rsyslog.remove());
    const sink = opened({ type: "syslog", url: rsyslog[`${input}Url`], ca: rsyslog.ca });
    const ids = () => rsyslog.records().map(({ message }) => / externalId=(\S+)/.exec(message)?.[1]);
    return { rsyslog, sink, ids };
  }

  test("makes one record of each event, whatever its text", async () => {
    const { rsyslog, sink, ids } = await started();
    expect(kindsOf(await sink.send(events))).toStrictEqual(all(events, "delivered"));
    await expect.poll(() => ids().length, POLL).toBeGreaterThanOrEqual(events.length);
    await rsyslog.stop();
    expect(ids().sort()).toStrictEqual(events.map(({ id }) => id).sort());
    expect(rsyslog.lines()).toHaveLength(events.length);
    for (const { id, kind } of events) {
      const message = expect.stringMatching(/^CEF:0\|.* cn2=\d+( HeadgateShortened=\S+)?$/);
      expect(rsyslog.records()[ids().indexOf(id)]).toStrictEqual({
        input,
        facility: "13",
        app: "headgate",
        kind,
        message,
      });
    }
  });

  test("holds every event that was called delivered, though it is restarted in mid-stream", async () => {
    const { rsyslog, sink, ids } = await started();
    const delivered = [];
    let deferrals = 0;
    let round = 0;
    async function sendBatch() {
      const batch = numbered(500, (place) => ({ id: `e-${round}-${place}` }));
      round++;
      if ((await sink.send(batch))[0].kind === "delivered") delivered.push(...batch.map(({ id }) => id));
      else deferrals++;
    }
    for (let restart = 0; restart < 3; restart++) {
      await sendBatch();
      const stopped = rsyslog.stop();
      for (const before = deferrals; deferrals === before; ) await sendBatch();
      await stopped;
      await rsyslog.start();
    }
    await sendBatch();
    expect(delivered.length).toBeGreaterThanOrEqual(2000);
    const missing = () => {
      const held = new Set(ids());
      return delivered.filter((id) => !held.has(id)).length;
    };
    await expect.poll(missing, POLL).toBe(0);
  });
});

test("rsyslog: nothing is called delivered to the wrong port, or to an untrusted certificate", async () => {
  const rsyslog = await startRsyslog();
  onTestFinished(() => rsyslog.remove());
  for (const wrong of [
    { url: rsyslog.tlsUrl.replace("tls:", "tcp:") },
    { url: rsyslog.tlsUrl },
    { url: rsyslog.tlsUrl, ca: newCertificate().cert },
  ]) {
    expect(kindsOf(await opened({ type: "syslog", ...wrong }).send(numbered(1)))).toStrictEqual(["deferred"]);
  }
  await rsyslog.stop();
  expect(rsyslog.lines()).toStrictEqual([]);
});

describe("OpenSearch", () => {
  let search: Awaited<ReturnType<typeof startOpenSearch>>;
  beforeAll(async () => {
    search = await startOpenSearch();
  }, FIRST_START_MS);
  afterAll(() => search?.remove());

  const sinkTo = (index, format = "headgate") => opened({ type: "opensearch", url: search.url, index, format });
  const idsIn = async (index) => (await search.documents(index)).map(({ id }) => id).sort();
  const byId = (documents) => Object.fromEntries(documents.map(({ id, body }) => [id, body]));
  const deferredFor = (cause) => [{ kind: "deferred", reason: expect.stringContaining(cause) }];
  async function prepare(method, path, body?) {
    expect(await search.ask(method, path, body)).toMatchObject({ status: 200 });
  }

  test.each(["ocsf", "asim", "headgate"])(
    "holds each %s document once and unchanged, though sent twice",
    async (format) => {
      for (const sink of [sinkTo(format, format), sinkTo(format, format)])
        expect(await sink.send(events)).toStrictEqual(all(events, { kind: "delivered" }));
      const sent = events.flatMap((event) => documentsOf(format, event, SERVER_INFO));
      const held = await search.documents(format);
      expect(held).toHaveLength(sent.length);
      const unstamped = held.map(({ id, body: { "@timestamp": _, ...body } }) => ({ id, body }));
      expect(byId(unstamped)).toStrictEqual(byId(asJson(sent)));
    },
  );

  test("a first session that is named like a date shuts out the others only in an index left to guess", async () => {
    const [first, second] = numbered(2, (place) => ({ session_id: ["2026-01-01", "tuesday"][place] }));
    const sentInTurn = async (sink) => kindsOf([...(await sink.send([first])), ...(await sink.send([second]))]);
    await prepare("PUT", "guessing");
    expect(await sentInTurn(sinkTo("guessing"))).toStrictEqual(["delivered", "rejected"]);
    expect(await sentInTurn(sinkTo("dates"))).toStrictEqual(["delivered", "delivered"]);
    const query = { range: { "@timestamp": { gte: "2027-01-15", lt: "2027-01-16" } } };
    await prepare("POST", "dates/_refresh");
    expect((await search.ask("POST", "dates/_count", { query })).body.count).toBe(2);
  });

  test("a mapping clash rejects only the documents that clash", async () => {
    await prepare("PUT", "clash", { mappings: { properties: { agent: { type: "long" }, tool: { type: "keyword" } } } });
    const changes = [{}, { agent: HOSTILE_TEXT }, { agent: "7" }, { tool: "x".repeat(40_000) }];
    expect(await sinkTo("clash").send(numbered(4, (place) => changes[place]))).toStrictEqual([
      { kind: "delivered" },
      { kind: "rejected", reason: expect.stringContaining("mapper_parsing_exception: failed to parse field [agent]") },
      { kind: "delivered" },
      { kind: "rejected", reason: expect.stringContaining("immense term") },
    ]);
    expect(await idsIn("clash")).toStrictEqual(["e-0", "e-2"]);
  });

  test("an index that is closed, blocked, missing or short of its pipeline defers, until it is put right", async () => {
    const sink = sinkTo("faults");
    const [first, second] = numbered(2);
    await sink.send([first]);
    await prepare("POST", "faults/_close");
    expect(await sink.send([second])).toStrictEqual(deferredFor("index_closed_exception"));
    await prepare("POST", "faults/_open");
    await prepare("PUT", "faults/_settings", { "index.blocks.write": true });
    expect(await sink.send([second])).toStrictEqual(deferredFor("cluster_block_exception"));
    await prepare("PUT", "faults/_settings", { "index.blocks.write": false, "index.default_pipeline": "absent" });
    expect(await sink.send([second])).toStrictEqual(deferredFor("pipeline with id [absent] does not exist"));
    await prepare("PUT", "_cluster/settings", { transient: { "action.auto_create_index": false } });
    onTestFinished(() => prepare("PUT", "_cluster/settings", { transient: { "action.auto_create_index": null } }));
    await prepare("DELETE", "faults");
    expect(await sink.send([second])).toStrictEqual(deferredFor("index_not_found_exception"));
    await prepare("PUT", "faults");
    expect(await sink.send([second])).toStrictEqual([{ kind: "delivered" }]);
  });

  test("a data stream takes the events", async () => {
    await prepare("PUT", "_index_template/stream", { index_patterns: ["stream"], data_stream: {} });
    expect(kindsOf(await sinkTo("stream").send(numbered(2)))).toStrictEqual(["delivered", "delivered"]);
    await prepare("GET", "_data_stream/stream");
    expect(await idsIn("stream")).toStrictEqual(["e-0", "e-1"]);
  });

  test("while it is down events are deferred, and afterwards it holds each once", { timeout: 300_000 }, async () => {
    const sink = sinkTo("restart");
    const batch = numbered(1000);
    await sink.send(batch.slice(0, 400));
    await search.stop();
    expect(kindsOf(await sink.send(batch))).toStrictEqual(all(batch, "deferred"));
    await search.start();
    expect(await search.count("restart")).toBe(400);
    expect(kindsOf(await sink.send(batch))).toStrictEqual(all(batch, "delivered"));
    expect(await idsIn("restart")).toStrictEqual(batch.map(({ id }) => id).sort());
  });
});
