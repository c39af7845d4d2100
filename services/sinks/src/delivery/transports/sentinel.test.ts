import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { readFileSync } from "node:fs";
import { sampleEvents } from "@headgate/audit/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { asimOf } from "../formats/index.ts";
import { startReceiver } from "./testing/receiver.ts";
import { all, asJson, HOSTILE_TEXT, kindsOf, numbered, opened, running, SERVER_INFO } from "./testing/sending.ts";
import { startSentinel } from "./testing/sentinel.ts";

const one = numbered(1);
const deferredFor = (cause) => [{ kind: "deferred", reason: expect.stringContaining(cause) }];

test("each record goes to the stream of its schema", async () => {
  const sentinel = await running(startSentinel());
  const events = [...sampleEvents(), ...numbered(1, () => ({ message: HOSTILE_TEXT.repeat(5000) }))];
  expect(kindsOf(await opened(sentinel.settings).send(events))).toStrictEqual(all(events, "delivered"));
  const records = asJson(events.flatMap((event) => asimOf(event, SERVER_INFO)));
  for (const schema of ["AgentEvent", "AuditEvent", "AlertEvent", "Authentication"]) {
    const stored = sentinel.received.flatMap(({ stream, record }) =>
      stream === `Custom-Headgate${schema}` ? record : [],
    );
    expect(stored).not.toHaveLength(0);
    expect(stored).toStrictEqual(records.filter(({ EventSchema }) => EventSchema === schema));
  }
});

test("it asks only the two hosts that it was given, even where the environment names a proxy", async () => {
  const sentinel = await running(startSentinel());
  const proxy = await running(startReceiver(() => ({ status: 502 })));
  vi.stubEnv("HTTPS_PROXY", proxy.url);
  const asked = [];
  const notes = {
    "undici:request:create": ({ request }) => asked.push(request.origin),
    "http.client.request.start": ({ request }) => asked.push(request.host),
  };
  for (const [channel, note] of Object.entries(notes)) {
    subscribe(channel, note);
    onTestFinished(() => void unsubscribe(channel, note));
  }
  onTestFinished(() => void vi.unstubAllEnvs());
  await opened(sentinel.settings).send(one);
  expect(asked).toStrictEqual([sentinel.authority.url, sentinel.url]);
});

test("a token is kept until it grows old or is refused", async () => {
  const sentinel = await running(startSentinel());
  const sink = opened(sentinel.settings);
  for (const _ of [1, 2]) await sink.send(one);
  expect(sentinel.authority.requests).toHaveLength(1);

  sentinel.revokeTokens();
  expect(await sink.send(one)).toStrictEqual(deferredFor("InvalidToken"));
  expect(await sink.send(one)).toStrictEqual([{ kind: "delivered" }]);

  vi.setSystemTime(Date.now() + 31 * 60_000);
  onTestFinished(() => void vi.useRealTimers());
  expect(await sink.send(one)).toStrictEqual([{ kind: "delivered" }]);
  expect(sentinel.authority.requests).toHaveLength(3);
});

test.each(["https://monitor.azure.us", "https://monitor.azure.cn"])("the audience may be %s", async (audience) => {
  const { settings } = await running(startSentinel({ audience }));
  expect(await opened(settings).send(one)).toStrictEqual([{ kind: "delivered" }]);
  expect(await opened({ ...settings, audience: undefined }).send(one)).toStrictEqual(deferredFor("InvalidToken"));
});

test.each([
  ["sign-in: HTTP 401: AADSTS7000215", { client_secret: "mistaken" }],
  ["NotFound", { rule_id: `dcr-${"0".repeat(32)}` }],
  ["self-signed", { ca: undefined }],
])("%s defers", async (cause, changes) => {
  const { settings } = await running(startSentinel());
  expect(await opened({ ...settings, ...changes }).send(one)).toStrictEqual(deferredFor(cause));
});

test("a stream that the rule lacks defers only the events that need it", async () => {
  const sentinel = await running(startSentinel({ streams: ["Custom-HeadgateAgentEvent"] }));
  const events = ["allow", "block"].map((wanted) => sampleEvents().find(({ action }) => action === wanted));
  const results = await opened(sentinel.settings).send(events);
  expect(results).toStrictEqual([
    { kind: "delivered" },
    ...deferredFor("Custom-HeadgateAlertEvent is not in the rule"),
  ]);
});

test("a large batch goes in calls under the limit, and throttling defers only the calls not yet taken", async () => {
  const sentinel = await running(startSentinel({ callsPerMinute: 2 }));
  const events = numbered(1000, () => ({ message: "€".repeat(500) }));
  const results = await opened(sentinel.settings).send(events);
  const taken = sentinel.received.length;
  expect(taken).toBeGreaterThan(0);
  expect(results).toMatchObject(
    events.map((_, index) => (index < taken ? { kind: "delivered" } : { afterMs: 60_000 })),
  );
  expect(sentinel.requests).toHaveLength(3);
});

test("a call that is too large after all is split", async () => {
  const sentinel = await running(startSentinel({ bytesMax: 5000 }));
  const events = numbered(20, (index) => (index === 7 ? { message: "x".repeat(5000) } : {}));
  const results = await opened(sentinel.settings).send(events);
  expect(kindsOf(results)).toStrictEqual(all(events, "delivered").with(7, "rejected"));
  expect(sentinel.received).toHaveLength(19);
});

test("the manual gives each stream the columns that are sent to it", () => {
  const manual = readFileSync(new URL("../../../../../docs/sink-types.md", import.meta.url), "utf8");
  const shared = /Each has (.*?)\n\n/s.exec(manual)[1];
  for (const record of sampleEvents().flatMap((event) => asimOf(event, SERVER_INFO))) {
    const own = manual.split("\n").find((line) => line.startsWith(`| \`Custom-Headgate${record.EventSchema}\``));
    expect((shared + own).match(/(?<=`)\w+(?=`)/g).sort()).toStrictEqual(Object.keys(record).sort());
  }
});
