import { TRACEPARENT } from "@headgate/audit/testing";
import { describe, expect, test } from "vitest";
import { asimOf } from "./index.ts";
import { fieldChecker, hasNoFieldList } from "./testing/asim-fields.ts";
import { asJson, atLimits, COSTLY_CHARACTERS, REFUSED_ROUTE, SAMPLES, SERVER_INFO, sample } from "./testing/events.ts";

const recordsOf = (event, publicUrl = undefined) => asJson(asimOf(event, { ...SERVER_INFO, publicUrl }));
const block = sample("call", "block");

describe.skipIf(hasNoFieldList)("ASIM's field list", () => {
  test("holds every record of every sample, also at the limits", () => {
    const faultsOf = fieldChecker();
    const events = [...SAMPLES, REFUSED_ROUTE].flatMap((event) => [event, atLimits(event, "x")]);
    // The list has no Authentication schema. Those records are compared whole, below.
    const records = events.flatMap((event) => recordsOf(event)).filter((each) => each.EventSchema !== "Authentication");
    expect(records.flatMap(faultsOf)).toStrictEqual([]);
    expect(new Set(records.map(({ EventSchema }) => EventSchema)).size).toBe(3);
  });

  test("refuses a broken record", () => {
    const [record] = recordsOf(sample("admin", "policy.save"));
    const broken = {
      ...record,
      Verdict: "x",
      Dvc: undefined,
      EventCount: "1",
      EventType: "Save",
      ObjectType: undefined,
    };
    expect(fieldChecker()(asJson(broken))).toStrictEqual([
      "Verdict is unknown",
      "Dvc is missing",
      "EventCount is no int",
      "EventType cannot be Save",
      "ObjectType is missing",
    ]);
  });
});

test("a block is an agent's event and an alert", () => {
  const common = {
    TimeGenerated: "2027-01-15T08:00:00.000Z",
    EventStartTime: "2027-01-15T08:00:00.000Z",
    EventEndTime: "2027-01-15T08:00:00.000Z",
    EventCount: 1,
    EventVendor: "Headgate",
    EventProduct: "Headgate",
    EventOriginalType: "call.block",
    AdditionalFields: { ...block, trace_id: TRACEPARENT.split("-")[1], shortened: false },
  };
  expect(recordsOf(block)).toStrictEqual([
    {
      ...common,
      EventSchema: "AgentEvent",
      EventSchemaVersion: "0.1.0",
      EventOriginalUid: block.id,
      EventType: "ToolCall",
      EventOriginalResultDetails: "block",
      EventErrorDetails: block.message,
      EventOriginalErrorType: "cross_app_flow",
      EventSessionId: "s1",
      EventRequestId: "call-1",
      SrcAgentId: "bot",
      SrcAgentName: "bot",
      ToolName: "web_post",
      ActorUsername: "ann",
      ActorUsernameType: "Simple",
      ActorUserScopeId: "acme",
    },
    {
      ...common,
      EventSchema: "AlertEvent",
      EventSchemaVersion: "0.1",
      EventOriginalUid: `${block.id}-alert`,
      EventUid: `${block.id}-alert`,
      EventType: "Alert",
      EventSubType: "Compliance Violation",
      EventSeverity: "High",
      EventMessage: block.message,
      EventProductVersion: "1.2.3",
      AlertName: "Tool call blocked",
      DetectionMethod: "Data Loss Prevention",
      ThreatCategory: "Security Policy Violation",
      DvcAction: "Deny",
      RuleName: "no-publishing",
      Username: "ann",
      UsernameType: "Simple",
      UserSessionId: "s1",
      UserScopeId: "acme",
    },
  ]);
});

test("only a block or a call allowed against the policy is an alert, and a block for want of a decision is no violation", () => {
  const alerted = SAMPLES.filter((event) => recordsOf(event).some(({ EventSchema }) => EventSchema === "AlertEvent"));
  expect(alerted).toStrictEqual(SAMPLES.filter(({ action, severity }) => action === "block" || severity === "high"));
  const [, alert] = recordsOf(sample("call", "block", ({ degraded }) => degraded));
  expect([alert.EventSubType, alert.ThreatCategory]).toStrictEqual(["Anomaly", undefined]);
});

const denied = sample("approval", "denied");

test.each([
  ["policy.save", sample("admin", "policy.save"), "Set", "Policy Rule", "version 1", "Success", "admin key"],
  ["key.revoke", sample("admin", "key.revoke"), "Delete", "Configuration Atom", "runtime", "Success", "admin key"],
  ["DELETE /v1/agents/:id", REFUSED_ROUTE, "Delete", "Other", "/v1/agents/bot", "Failure", "runtime key"],
  ["approval.denied", denied, "Set", "Other", denied.request_id, "Success", "Dan"],
  ["run.start", sample("authority", "run.start"), "Start", "Other", "root", "Success", undefined],
  [
    "rejection.key_revoked",
    sample("rejection", "key_revoked"),
    "Other",
    "Configuration Atom",
    "runtime",
    "Failure",
    undefined,
  ],
])("%s is an audit event", (operation, event, ...expected) => {
  const [record, ...more] = recordsOf(event, "https://gate.example:8443/");
  expect([record.EventSchema, record.Operation, record.Dvc, more]).toStrictEqual([
    "AuditEvent",
    operation,
    "gate.example",
    [],
  ]);
  const { EventType, ObjectType, Object: object, EventResult, ActorUsername } = record;
  expect([EventType, ObjectType, object, EventResult, ActorUsername]).toStrictEqual(expected);
});

test("a sign-in, a sign-out and a refused sign-in are authentication events", () => {
  const events = SAMPLES.filter(({ action }) => action.startsWith("sign-in."));
  const common = (event) => ({
    TimeGenerated: new Date(event.at * 1000).toJSON(),
    EventStartTime: new Date(event.at * 1000).toJSON(),
    EventEndTime: new Date(event.at * 1000).toJSON(),
    EventCount: 1,
    EventVendor: "Headgate",
    EventProduct: "Headgate",
    EventProductVersion: "1.2.3",
    EventSchema: "Authentication",
    EventSchemaVersion: "0.1.4",
    EventOriginalUid: event.id,
    EventOriginalType: event.action,
    EventMessage: event.message,
    AdditionalFields: expect.objectContaining({ id: event.id }),
    Dvc: "Headgate",
    ActorScopeId: "acme",
    TargetUserScopeId: "acme",
    TargetUsernameType: "UPN",
  });
  const dana = { TargetUsername: "dana@acme.com", TargetUserId: "person_1", TargetUserIdType: "Other" };
  const done = { ...dana, EventResult: "Success", EventSeverity: "Informational" };
  const failed = { EventResult: "Failure", EventResultDetails: "Logon violates policy", EventSeverity: "Medium" };
  expect(events.flatMap((event) => recordsOf(event))).toStrictEqual([
    { ...common(events[0]), ...done, EventType: "Logon", ActorUsername: "dana@acme.com", ActorUsernameType: "UPN" },
    { ...common(events[1]), ...done, EventType: "Logoff", ActorUsername: "admin key", ActorUsernameType: "Simple" },
    { ...common(events[2]), ...failed, EventType: "Logon", TargetUsername: "max@acme.com", DvcAction: "Deny" },
  ]);
});

test("every record holds its whole event", () => {
  for (const event of SAMPLES)
    for (const record of recordsOf(event)) expect(record.AdditionalFields).toMatchObject(event);
});

test("500 rules are kept whole where they fit", () => {
  const { rules } = atLimits(block, "x");
  expect(recordsOf({ ...block, rules })[0].AdditionalFields).toMatchObject({ rules, shortened: false });
});

test.each(COSTLY_CHARACTERS)("with every name and list full of %j, no column passes 64 KB", (character) => {
  for (const event of [block, denied].map((each) => atLimits(each, character))) {
    for (const record of recordsOf(event)) {
      const sizes = Object.values(record).map((value) => Buffer.byteLength(JSON.stringify(value)));
      expect(Math.max(...sizes)).toBeLessThanOrEqual(64_000);
      const { decision_hash, traceparent, tool } = event;
      expect(record.AdditionalFields).toMatchObject({ decision_hash, traceparent, tool, shortened: true });
      expect(record.AdditionalFields.rules[0]).toBe(event.rules[0]);
    }
  }
});

test("tags that JSON makes six times as long are shortened once they pass the limit, and not before", () => {
  const withTags = (count) => recordsOf({ ...block, tags: Array(count).fill("\u0001".repeat(64)) })[0].AdditionalFields;
  expect([160, 165].map(withTags).map(({ tags, shortened }) => [tags.length, shortened])).toStrictEqual([
    [160, false],
    [50, true],
  ]);
});
