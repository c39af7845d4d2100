import { sampleEvents } from "@headgate/audit/testing";
import { expect, test } from "vitest";
import { HOSTILE_TEXT, numbered, opened, running } from "./testing/sending.ts";
import { startSlack } from "./testing/slack.ts";

test("every event is within Slack's limits, however long its text", async () => {
  const slack = await running(startSlack({ burst: 1000 }));
  const sink = opened(slack.settings);
  const text = HOSTILE_TEXT.repeat(500);
  const events = [...sampleEvents(), ...numbered(1, () => ({ message: text, agent: text, session_id: text }))];
  for (const event of events) expect(await sink.send([event])).toStrictEqual([{ kind: "delivered" }]);
  expect(slack.received).toHaveLength(events.length);
});

test("past the rate limit an event waits as long as Slack asks", async () => {
  let clockMs = 0;
  const slack = await running(startSlack({ burst: 1, nowMs: () => clockMs }));
  const sink = opened(slack.settings);
  const [first, second] = numbered(2);
  await sink.send([first]);
  expect(await sink.send([second])).toStrictEqual([
    { kind: "deferred", reason: "HTTP 429: rate_limited", afterMs: 1000 },
  ]);
  clockMs += 1000;
  expect(await sink.send([second])).toStrictEqual([{ kind: "delivered" }]);
});

test.each([
  [400, "invalid_payload", "rejected"],
  [400, "invalid_blocks", "rejected"],
  [400, "user_not_found", "deferred"],
  [403, "action_prohibited", "deferred"],
  [404, "channel_not_found", "deferred"],
  [410, "channel_is_archived", "deferred"],
  [500, "rollup_error", "deferred"],
])("%i %s: %s", async (status, body, kind) => {
  const slack = await running(startSlack());
  slack.intercept(() => ({ status, body }));
  expect(await opened(slack.settings).send(numbered(1))).toStrictEqual([{ kind, reason: `HTTP ${status}: ${body}` }]);
});
