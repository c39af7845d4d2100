import { expect, test } from "vitest";
import { given } from "../../engine/src/testing/driver.ts";
import { call, degraded, mail, publish, read, saved, tenantMode } from "../../engine/src/testing/steps.ts";
import { eventsOf } from "./decisions.ts";
import { compileSlackFilter, DEFAULT_SLACK_FILTER } from "./filter.ts";
import { eventsIn, sampleEvents } from "./testing/events.ts";

const LOST = { sender: "other", number: 1 };
const answered = (before, step, allowed: boolean) => given(...before, degraded(step, LOST, allowed));
const lastEvent = (driver) => eventsIn(driver).findLast(({ kind }) => kind === "call");

test.each([
  ["a forbidden call that went ahead", [read()], publish(), true, "allow high no-publishing"],
  ["a call that went ahead without its approval", [read()], mail(), true, "allow high ask-first"],
  ["a stranger's call that went ahead", [], read("crm_get", { agent: "stranger" }), true, "allow high"],
  ["a harmless call that went ahead", [], publish(), true, "allow medium"],
  ["a call that a rule only warns of", [read()], call("chat_post"), true, "allow medium mind-the-chat"],
  [
    "a finding of a policy that monitors",
    [saved({ mode: "monitor" }), read()],
    publish(),
    true,
    "monitor low no-publishing",
  ],
  [
    "a finding in a tenant that monitors",
    [tenantMode("monitor"), read()],
    publish(),
    true,
    "monitor low no-publishing",
  ],
  ["a harmless call that was blocked", [], publish(), false, "block medium"],
  ["a forbidden call that was blocked", [read()], publish(), false, "block high no-publishing"],
])("a degraded answer says what happened and what the rules found: %s", (_, before, step, allowed, expected) => {
  const event = lastEvent(answered(before, step, allowed));
  expect([event.action, event.severity, ...event.rules].join(" ")).toBe(expected);
  expect([event.degraded, event.refused, /block|prevent/i.test(event.message)]).toStrictEqual([
    true,
    !allowed,
    !allowed,
  ]);
});

test("a superseded verdict's findings come first, and its request does not make the call look approved", () => {
  const judged = given(read(), mail());
  const late = { event: lastEvent(judged), verdict: judged.history.at(-1).decision.outcome.verdict };
  const [event] = eventsOf(answered([], mail(), true).history.at(-1).decision, Buffer.alloc(32), late);
  expect(event).toMatchObject({
    ...{ action: "allow", severity: "high", exposure: "external", sources: [{ tool: "crm_get" }] },
    ...{ request_id: null, supersedes: late.event.id },
    message: `Allowed against the policy, with no decision: the log is down. Rule 'ask-first' requires approval for the call. This replaces event ${late.event.id}, a verdict that the agent never heard`,
  });
});

test("by default Slack hears of requests and of calls that went ahead against the policy, and another filter is exact", () => {
  const passed = (filter) =>
    new Set(
      sampleEvents()
        .filter(compileSlackFilter(filter))
        .map(({ action, severity }) => `${action} ${severity}`),
    );
  expect(passed(DEFAULT_SLACK_FILTER)).toStrictEqual(new Set(["requested medium", "allow high"]));
  expect(passed({ actions: ["requested"] })).toStrictEqual(new Set(["requested medium"]));
});
