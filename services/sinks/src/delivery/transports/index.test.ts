/** What holds for every transport that speaks HTTP. */
import { SECRET_FIELDS } from "@headgate/audit";
import { sampleEvents } from "@headgate/audit/testing";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { TIMEOUT_MS } from "./deadline.ts";
import { startReceiver } from "./testing/receiver.ts";
import { numbered, opened, running } from "./testing/sending.ts";
import { startSentinel } from "./testing/sentinel.ts";
import { startSlack } from "./testing/slack.ts";
import { startSplunk } from "./testing/splunk.ts";
import { startWebhook } from "./testing/webhook.ts";

async function startCluster() {
  const receiver = await startReceiver(() => ({ status: 200, body: { items: [{ create: { status: 201 } }] } }));
  const login = { username: "headgate", password: 'open "sesame" 123' };
  return { ...receiver, settings: { type: "elasticsearch", url: receiver.url, ...login } };
}

async function startAuthority() {
  const sentinel = await startSentinel();
  return { ...sentinel, intercept: sentinel.authority.intercept, requests: sentinel.authority.requests };
}

const RECEIVERS = {
  webhook: startWebhook,
  slack: startSlack,
  splunk: startSplunk,
  elasticsearch: startCluster,
  sentinel: startSentinel,
  "sentinel's authority": startAuthority,
};

const one = numbered(1);

describe.each(Object.entries(RECEIVERS))("%s", (_, start) => {
  async function started() {
    const receiver = await running(start());
    return { receiver, sink: opened(receiver.settings) };
  }

  /** The receiver never answers. Resolves once it has the request. */
  const silence = (receiver) =>
    new Promise((resolve) => {
      receiver.intercept(() => new Promise(() => resolve(null)));
    });

  test("defers while the receiver is down, and delivers once it is back", async () => {
    const { receiver, sink } = await started();
    await receiver.stop();
    expect(await sink.send(one)).toStrictEqual([{ kind: "deferred", reason: expect.stringContaining("ECONNREFUSED") }]);
    await receiver.start();
    receiver.intercept(() => "hang up");
    expect(await sink.send(one)).toMatchObject([{ kind: "deferred" }]);
    receiver.intercept();
    expect(await sink.send(one)).toStrictEqual([{ kind: "delivered" }]);
  });

  test.each([400, 401, 403, 404, 410, 500])("a bare %i makes no dead letter", async (status) => {
    const { receiver, sink } = await started();
    receiver.intercept(() => ({ status }));
    expect(await sink.send(one)).toStrictEqual([
      { kind: "deferred", reason: expect.stringContaining(`HTTP ${status}`) },
    ]);
  });

  test("passes Retry-After on, and does not try again itself", async () => {
    const { receiver, sink } = await started();
    receiver.intercept(() => ({ status: 429, headers: { "retry-after": "7" } }));
    expect(await sink.send(one)).toMatchObject([{ kind: "deferred", afterMs: 7000 }]);
    expect(receiver.requests).toHaveLength(1);
  });

  test("follows no redirect", async () => {
    const { receiver, sink } = await started();
    const elsewhere = await running(startReceiver(() => ({ status: 200 })));
    receiver.intercept(() => ({ status: 307, headers: { location: elsewhere.url } }));
    const reason = expect.stringContaining("HTTP 307: redirects are not followed");
    expect(await sink.send(one)).toStrictEqual([{ kind: "deferred", reason }]);
    expect(elsewhere.requests).toStrictEqual([]);
  });

  test("ends when its signal aborts", async () => {
    const { receiver, sink } = await started();
    const stop = new AbortController();
    void silence(receiver).then(() => stop.abort(new Error("stopping")));
    expect(await sink.send(one, stop.signal)).toStrictEqual([{ kind: "deferred", reason: "stopping" }]);
  });

  test("gives up on a receiver that never answers", async () => {
    const { receiver, sink } = await started();
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    onTestFinished(() => void vi.useRealTimers());
    void silence(receiver).then(() => vi.advanceTimersByTime(TIMEOUT_MS));
    expect(await sink.send(one)).toStrictEqual([{ kind: "deferred", reason: "no answer in 30 s" }]);
  });

  test("repeats no credential, path or query that a reply echoes, and little of the reply", async () => {
    const receiver = await running(start());
    const { type, url } = receiver.settings;
    const settings = { ...receiver.settings, url: type === "sentinel" ? url : `${url}/p4thp4thp4th?key=qu3ryqu3ry` };
    const secrets = SECRET_FIELDS.flatMap((field) => settings[field] ?? []);
    let echoed = [];
    receiver.intercept(({ url, headers }) => {
      const address = type === "sentinel" ? [] : [url.pathname, url.search];
      echoed = [headers.authorization?.split(" ")[1] ?? [], secrets].flat();
      return { status: 403, body: `${[...echoed, ...address].join("\n")} ${"filler ".repeat(50_000)}` };
    });
    const [{ reason }] = await opened(settings).send(one);
    expect(reason).toMatch(/^(sign-in: )?HTTP 403: .*\[hidden\].*…$/);
    expect(reason.length).toBeLessThanOrEqual(221);
    for (const secret of [...echoed, "p4thp4th", "qu3ryqu3ry"]) expect(reason).not.toContain(secret.slice(0, 8));
  });
});

test("an event that waits for one of its documents does not repeat the others", async () => {
  const hook = await running(startWebhook());
  const sink = opened({ ...hook.settings, format: "asim" });
  const blocked = sampleEvents().find(({ action }) => action === "block");
  hook.intercept(({ headers }) => (headers["webhook-id"] === blocked.id ? undefined : { status: 503 }));
  for (const _ of [1, 2]) expect(await sink.send([blocked])).toMatchObject([{ kind: "deferred" }]);
  hook.intercept();
  expect(await sink.send([blocked])).toStrictEqual([{ kind: "delivered" }]);
  expect(hook.received.map(({ body }) => body.EventSchema)).toStrictEqual(["AgentEvent", "AlertEvent"]);

  await sink.send([blocked]);
  expect(hook.received).toHaveLength(4);
});
