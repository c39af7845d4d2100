import { expect, test } from "vitest";
import { given } from "../../engine/src/testing/driver.ts";
import { event, mail, naming, publish, read, saved, tenantMode, updated } from "../../engine/src/testing/steps.ts";
import { auditEvent } from "./event.ts";
import { eventsIn, sampleEvents, TRACEPARENT } from "./testing/events.ts";

const brief = (events) => events.map(({ kind, action, refused }) => `${kind} ${action}${refused ? ", refused" : ""}`);

test("a day's work gives one event for each thing that happened", () => {
  expect(brief(sampleEvents())).toStrictEqual([
    ...["admin tenant.create", "admin agent.register", "admin policy.save", "admin policy.save"],
    ...["call allow", "output recorded", "call warn", "call block, refused"],
    ...["call require_approval, refused", "approval requested", "approval voted", "approval approved"],
    ...["call allow", "approval consumed"],
    ...["call require_approval, refused", "approval requested", "approval denied, refused"],
    ...["call require_approval, refused", "approval requested", "call allow", "approval expired"],
    ...["output tagged", "admin tenant.mode", "call monitor", "admin tenant.mode", "call block, refused"],
    ...["call allow", "call block, refused"],
    ...["authority token.issue", "admin session.clear", "admin mandate.issue"],
    ...["authority run.start", "authority run.end"],
    ...["call allow", "call allow", "call block, refused"],
    ...["admin sign-in-provider.set", "admin sign-in.start", "admin sign-in.end", "admin sign-in.start, refused"],
    ...["call allow", "call allow"],
    ...["admin policy.save, refused", "admin key.revoke", "rejection key_revoked, refused", "test sink.test"],
  ]);
});

test("every event fits the published shape, and has an id of its own that does not change", () => {
  const events = sampleEvents();
  expect(events.map((each) => auditEvent.parse(each))).toStrictEqual(events);
  expect(new Set(events.map(({ id }) => id)).size).toBe(events.length);
  expect(sampleEvents()).toStrictEqual(events);
});

test("a block names its rule, its destination and the read behind it", () => {
  expect(eventsIn(given(read(), read("wiki_get"), publish({ user: "ann", route: "www" })), 6)).toStrictEqual([
    {
      id: expect.stringMatching(/^[0-9a-f]{32}-0$/),
      tenant_id: "acme",
      sequence: 6,
      at: 1_800_000_000,
      kind: "call",
      action: "block",
      severity: "high",
      refused: true,
      degraded: false,
      message: expect.stringContaining("blocked by rule 'no-publishing'"),
      agent: "bot",
      session_id: "s1",
      user: "ann",
      tool: "web_post",
      route: "www",
      tool_call_id: null,
      path: "tool_check",
      guardrail: "cross_app_flow",
      rules: ["no-publishing"],
      apps: ["web"],
      exposure: "public",
      sources: [
        {
          tool: "crm_get",
          apps: ["crm"],
          classification: "confidential",
          tags: [],
          untrusted: false,
          scope: "session",
          sequence: 4,
        },
      ],
      tags: [],
      request_id: null,
      actor: null,
      target: null,
      key_id: "runtime",
      policy_version: 1,
      traceparent: TRACEPARENT,
      decision_hash: expect.stringMatching(/^[0-9a-f]{64}$/),
      supersedes: null,
    },
  ]);
});

test("a finding of a policy in monitor mode is an event, though the call passed", () => {
  expect(eventsIn(given(saved({ mode: "monitor" }), read(), publish()), 6)).toMatchObject([
    { action: "monitor", refused: false, rules: ["no-publishing"], message: expect.stringContaining("would block") },
  ]);
});

test("a call that went ahead because the tenant only monitors does not read as blocked", () => {
  const [{ message }] = eventsIn(given(tenantMode("monitor"), read(), publish()), 6);
  expect(message).toMatch(/^\[monitor\] went ahead despite: Cross-app flow blocked/);
});

test("a held call that is tried again asks for approval once", () => {
  const driver = given(read(), mail());
  const { id } = driver.history.at(-1).decision.outcome.verdict.flow.request;
  const [retry, ...more] = eventsIn(driver.after(mail("eve@rival.io", naming(id))), 6);
  expect([retry.kind, retry.refused, more.filter(({ kind }) => kind === "approval")]).toStrictEqual(["call", true, []]);
});

test("to look at something is no event, and to ask for what is not there is one", () => {
  const driver = given(event("SessionInspected", { session: "s1" }));
  driver.rule(updated("nobody", { name: "x" }));
  expect(eventsIn(driver, 4)).toMatchObject([{ kind: "rejection", action: "not_found", severity: "low" }]);
});
