import { sampleEvents } from "@headgate/audit/testing";
import { expect, test } from "vitest";
import { documentsOf } from "../formats/index.ts";
import { all, asJson, HOSTILE_TEXT, kindsOf, numbered, opened, running, SERVER_INFO } from "./testing/sending.ts";
import { startSplunk } from "./testing/splunk.ts";

const sinkTo = (splunk, changes = {}) => opened({ ...splunk.settings, format: "headgate", ...changes });
const idsAt = (splunk) => splunk.received.map(({ event }) => event.id);

test("each document goes in an envelope with its event's time", async () => {
  const splunk = await running(startSplunk());
  const events = [...sampleEvents(), ...numbered(1, () => ({ message: HOSTILE_TEXT }))];
  expect(kindsOf(await opened(splunk.settings).send(events))).toStrictEqual(all(events, "delivered"));
  const envelope = { source: "headgate", sourcetype: "headgate:ocsf", index: "security" };
  const envelopesOf = (event) =>
    documentsOf("ocsf", event, SERVER_INFO).map(({ body }) => ({ ...envelope, time: event.at, event: body }));
  expect(splunk.received).toStrictEqual(asJson(events.flatMap(envelopesOf)));
  expect(splunk.requests).toHaveLength(1);
});

test.each(["/", "/services/collector", "/services/collector/event/"])("the URL may end in %s", async (path) => {
  const splunk = await running(startSplunk());
  expect(await sinkTo(splunk, { url: splunk.url + path }).send(numbered(1))).toStrictEqual([{ kind: "delivered" }]);
});

test("a large batch is split before it is sent, by bytes and not by characters", async () => {
  const splunk = await running(startSplunk());
  const events = numbered(100, () => ({ message: "€".repeat(8000) }));
  expect(kindsOf(await sinkTo(splunk).send(events))).toStrictEqual(all(events, "delivered"));
  expect(splunk.requests).toHaveLength(3);
});

test.each([{ bytesMax: 3000 }, { eventBytesMax: 3000 }])(
  "with %o, only the one large event is rejected",
  async (limit) => {
    const splunk = await running(startSplunk(limit));
    const events = numbered(20, (index) => (index === 7 ? { message: "x".repeat(3000) } : {}));
    expect(kindsOf(await sinkTo(splunk).send(events))).toStrictEqual(all(events, "delivered").with(7, "rejected"));
    expect(idsAt(splunk)).toStrictEqual(events.map(({ id }) => id).toSpliced(7, 1));
  },
);

test.each([
  ["Invalid token", {}, { token: "mistaken" }],
  ["Incorrect index", {}, { index: "absent" }],
  ["Data channel is missing", { acknowledges: true }, {}],
])("%s defers every event", async (text, options, changes) => {
  const splunk = await running(startSplunk(options));
  const events = numbered(3);
  const result = { kind: "deferred", reason: expect.stringContaining(text) };
  expect(await sinkTo(splunk, changes).send(events)).toStrictEqual(all(events, result));
});

test.each([
  [200, { text: "HEC queue is approaching its capacity limit", code: 24 }, "delivered"],
  [200, "<html>Sign in</html>", "deferred"],
  [400, { text: "Token disabled", code: 22 }, "deferred"],
  [503, { text: "Server is busy", code: 9 }, "deferred"],
])("%i %j: %s", async (status, body, kind) => {
  const splunk = await running(startSplunk());
  splunk.intercept(() => ({ status, body }));
  expect(kindsOf(await sinkTo(splunk).send(numbered(1)))).toStrictEqual([kind]);
});
