import { TRACEPARENT } from "@headgate/audit/testing";
import { expect, test } from "vitest";
import { ocsfOf } from "./index.ts";
import { asJson, REFUSED_ROUTE, SAMPLES, SERVER_INFO, sample } from "./testing/events.ts";

const recordsOf = (event) => asJson(ocsfOf(event, SERVER_INFO));
const TRACE_ID = TRACEPARENT.split("-")[1];
const refusedSignIn = sample("admin", "sign-in.start", ({ refused }) => refused);
const degradedBlock = sample("call", "block", ({ degraded }) => degraded);

test.each([
  ["an allowed call", sample("call", "allow"), [600399], "Allowed/Allowed", "Success"],
  ["an approved call", sample("call", "allow", (call) => !!call.request_id), [600399], "Allowed/Approved", "Success"],
  ["a warning", sample("call", "warn"), [600399, 200401], "Allowed/Alert", "Success"],
  ["a monitor finding", sample("call", "monitor"), [600399, 200401], "Observed/Logged", "Success"],
  ["a held call", sample("call", "require_approval"), [600399, 200401], "Denied/Delayed", "Failure"],
  ["a block", sample("call", "block"), [600399, 200401], "Denied/Blocked", "Failure"],
  ["a degraded block of a harmless call", degradedBlock, [600399], "Denied/Blocked", "Failure"],
  [
    "a degraded block of a forbidden call",
    { ...degradedBlock, severity: "high" },
    [600399, 200401],
    "Denied/Blocked",
    "Failure",
  ],
  ["an output", sample("output", "recorded"), [600302], "Observed/Logged", "Success"],
  ["a tagged output", sample("output", "tagged"), [600302, 200601], "Observed/Tagged", "Success"],
  ["a request", sample("approval", "requested"), [300401], "Denied/Delayed", "Success"],
  ["an approval", sample("approval", "approved"), [300403], "Allowed/Approved", "Success"],
  ["a denial", sample("approval", "denied"), [300403], "Denied/Rejected", "Success"],
  ["a saved policy", sample("admin", "policy.save"), [300403], "Allowed/Allowed", "Success"],
  ["a refused route", REFUSED_ROUTE, [300404], "Denied/Rejected", "Failure"],
  ["a run's start", sample("authority", "run.start"), [300410], "Allowed/Allowed", "Success"],
  ["a sign-in", sample("admin", "sign-in.start"), [300201], "Allowed/Allowed", "Success"],
  ["a sign-out", sample("admin", "sign-in.end"), [300202], "Allowed/Allowed", "Success"],
  ["a refused sign-in", refusedSignIn, [300201], "Denied/Rejected", "Failure"],
  ["a saved provider", sample("admin", "sign-in-provider.set"), [300403], "Allowed/Allowed", "Success"],
  ["a rejection", sample("rejection", "key_revoked"), [300499], "Denied/Rejected", "Failure"],
])("%s has its classes, control and status", (_, event, types, control, status) => {
  const records = recordsOf(event);
  expect(records.map(({ type_uid }) => type_uid)).toStrictEqual(types);
  expect(records.map(({ action, disposition }) => `${action}/${disposition}`)).toStrictEqual(types.map(() => control));
  expect(records[0].status).toBe(status);
});

test("a block's finding names the rule, the call and the activity that it is about", () => {
  const block = sample("call", "block");
  const [activity, finding] = recordsOf(block);
  const actor = { app_name: "bot", user: { name: "ann" }, session: { uid: "s1" } };
  const api = { operation: "web_post", request: { uid: "call-1" } };
  const resources = [{ name: "web", type: "app" }];
  expect(activity).toMatchObject({ actor, api, resources, trace: { uid: TRACE_ID }, time: 1_800_000_000_000 });
  expect(finding).toMatchObject({ evidences: [{ actor, api }], resources, is_alert: true, severity_id: 4 });
  expect(finding.finding_info).toStrictEqual({
    uid: `${block.id}-finding`,
    title: "A tool call broke no-publishing",
    analytic: { name: "no-publishing", type_id: 1, type: "Rule" },
    related_events: [{ uid: activity.metadata.uid }],
  });
  expect(finding.unmapped.sources).toStrictEqual(block.sources);
});

test("a tagged output's finding names the tags, and an admin action who did what", () => {
  expect(recordsOf(sample("output", "tagged"))[1].data_security.detection_pattern).toBe("PII, SSN");
  expect(recordsOf(sample("admin", "key.revoke"))).toMatchObject([
    { entity: { type: "key", name: "runtime" }, actor: { user: { name: "admin key" } } },
  ]);
  expect(recordsOf(REFUSED_ROUTE)[0].entity).toStrictEqual({ type: "route", name: "/v1/agents/bot" });
});

test("a sign-in names whose it is, apart from who ended it", () => {
  const events = [sample("admin", "sign-in.start"), sample("admin", "sign-in.end"), refusedSignIn];
  expect(events.flatMap(recordsOf).map(({ user, actor }) => [user, actor?.user.name])).toStrictEqual([
    [{ name: "dana@acme.com", uid: "person_1" }, "dana@acme.com"],
    [{ name: "dana@acme.com", uid: "person_1" }, "admin key"],
    [{ name: "max@acme.com" }, undefined],
  ]);
});

test("every record carries its tenant, sequence, hash and trace", () => {
  for (const event of SAMPLES) {
    for (const { metadata, unmapped } of recordsOf(event)) {
      expect(metadata).toMatchObject({ tenant_uid: event.tenant_id, sequence: event.sequence });
      expect(unmapped.decision_hash).toBe(event.decision_hash);
      expect([unmapped.traceparent, metadata.correlation_uid]).toStrictEqual(
        event.traceparent === null ? [undefined, undefined] : [TRACEPARENT, TRACE_ID],
      );
    }
  }
});
