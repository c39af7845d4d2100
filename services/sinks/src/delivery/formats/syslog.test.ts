import { TRACEPARENT } from "@headgate/audit/testing";
import fc from "fast-check";
import laxCef from "nsyslog-parser/cef.js";
import { expect, test } from "vitest";
import { syslogOf } from "./index.ts";
import { readSyslog } from "./testing/cef-reader.ts";
import {
  atLimits,
  COSTLY_CHARACTERS,
  hostileEvents,
  SAMPLES,
  SERVER_INFO,
  sample,
  spelledOut,
} from "./testing/events.ts";

const written = (event, hostname = "gate-1") => syslogOf(event, SERVER_INFO, hostname);
const read = (event) => readSyslog(written(event));
const block = sample("call", "block");

const CHOSEN = {
  msg: "message",
  sproc: "agent",
  suser: "actor",
  duser: "user",
  dproc: "tool",
  cs2: "session_id",
  HeadgateRoute: "route",
  HeadgateToolCallId: "tool_call_id",
  HeadgateTarget: "target",
};

/** The same event with harmless text wherever someone chose it. */
const tamed = (event) => ({
  ...event,
  ...Object.fromEntries(Object.values(CHOSEN).map((field) => [field, "x"])),
  sources: event.sources.map((source) => ({ ...source, tool: "x" })),
});

const without = (fields, keys) => Object.fromEntries(Object.entries(fields).filter(([key]) => !keys.includes(key)));
const FREE_KEYS = [...Object.keys(CHOSEN), "HeadgateReads", "HeadgateShortened"];

test("a block says who sent what where, and which read and rule stopped it", () => {
  expect(read(block)).toStrictEqual({
    header: {
      facility: 13,
      level: "error",
      time: new Date("2027-01-15T08:00:00Z"),
      host: "gate-1",
      appName: "headgate",
      messageid: "call",
      version: "CEF:0",
      deviceVendor: "Headgate",
      deviceProduct: "Headgate",
      deviceVersion: "1.2.3",
      deviceEventClassID: "call.block",
      name: "call.block",
      severity: "8",
    },
    fields: {
      rt: "1800000000000",
      externalId: block.id,
      cat: "call",
      act: "block",
      outcome: "failure",
      reason: "cross_app_flow",
      msg: block.message,
      sproc: "bot",
      suser: "ann",
      suid: "runtime",
      dproc: "web_post",
      destinationServiceName: "web",
      ...{ cs1Label: "tenant", cs1: "acme", cs2Label: "session", cs2: "s1", cs3Label: "rules", cs3: "no-publishing" },
      ...{ cs5Label: "traceparent", cs5: TRACEPARENT, cs6Label: "decisionHash", cs6: block.decision_hash },
      HeadgateReads: "confidential from crm (crm_get)",
      HeadgateTraceId: "4bf92f3577b34da6a3ce929d0e0e4736",
      HeadgateToolCallId: "call-1",
      HeadgatePath: "tool_check",
      HeadgateExposure: "public",
      ...{ cn1Label: "sequence", cn1: String(block.sequence), cn2Label: "policyVersion", cn2: "2" },
    },
  });
});

test("every event carries its tenant, sequence, hash and trace, and both readers find the same fields", () => {
  for (const event of SAMPLES) {
    const { fields } = read(event);
    expect([fields.cs1, fields.cn1, fields.cs6 ?? "", fields.cs5 ?? null]).toStrictEqual([
      event.tenant_id,
      String(event.sequence),
      event.decision_hash,
      event.traceparent,
    ]);
    expect(laxCef.parse(written(event).toString()).fields).toStrictEqual(fields);
  }
});

test("chosen text forges no header, field or record, and reads back whole or marked as cut", () => {
  const seen = { whole: 0, cut: 0 };
  const property = fc.property(hostileEvents, (event) => {
    const [hostile, tame] = [read(event), read(tamed(event))];
    expect(written(event).length).toBeLessThan(8000);
    expect(hostile.header).toStrictEqual(tame.header);
    expect(without(hostile.fields, FREE_KEYS)).toStrictEqual(without(tame.fields, FREE_KEYS));

    const shortened = hostile.fields.HeadgateShortened?.split(",") ?? [];
    for (const [key, field] of Object.entries(CHOSEN)) {
      const [value, whole] = [hostile.fields[key], spelledOut(event[field], "\n\r")];
      const isCut = shortened.includes(key);
      expect(value).toBe(isCut ? `${whole.slice(0, Math.min(value.length, whole.length) - 1)}…` : whole);
      seen[isCut ? "cut" : "whole"]++;
    }
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
  expect(Math.min(seen.whole, seen.cut)).toBeGreaterThan(100);
});

test("a reader that ignores escapes is not misled about the fields that Headgate sets either", () => {
  const property = fc.property(hostileEvents, (event) => {
    const own = without(read(tamed(event)).fields, FREE_KEYS);
    expect(laxCef.parse(written(event).toString()).fields).toMatchObject(own);
  });
  fc.assert(property, { seed: 2, numRuns: 300 });
});

test.each(COSTLY_CHARACTERS)("with 500 rules and every name full of %j, it fits and keeps its ids", (character) => {
  const event = atLimits(block, character);
  const bytes = written(event, "h".repeat(255));
  const { fields } = readSyslog(bytes);
  expect(bytes.length).toBeLessThan(8000);
  expect(fields).toMatchObject({ externalId: block.id, cs1: "acme", cs5: TRACEPARENT, cs6: block.decision_hash });
  expect(fields.cs3.split(",")[0]).toBe(event.rules[0]);
  const cut = Object.keys(fields).filter((key) => fields[key].endsWith("…"));
  expect(fields.HeadgateShortened.split(",")).toStrictEqual(cut);
  expect(cut).toContain("cs3");
});

test("a value stops at the length that CEF gives its key, and not before", () => {
  const withMessage = (length) => read({ ...block, message: "m".repeat(length) }).fields;
  expect(withMessage(1023)).toStrictEqual({ ...read(block).fields, msg: "m".repeat(1023) });
  expect(withMessage(1024)).toMatchObject({ msg: `${"m".repeat(1020)}…`, HeadgateShortened: "msg" });
});

test("a pipe or a line break in the version or the action stays in its place in the header", () => {
  const event = { ...sample("admin", "policy.save"), action: "a|b\\\n" };
  const { header } = readSyslog(syslogOf(event, { ...SERVER_INFO, version: "1|2" }, "gate-1"));
  expect(header).toMatchObject({ deviceVersion: "1\\|2", name: "a\\|b\\\\\\\\u{a}", severity: "1" });
});

test.each(["", "two words", "gäte", "h".repeat(256)])("the host name %j is left out", (hostname) => {
  expect(written(block, hostname).toString()).toMatch(/^<107>1 2027-01-15T08:00:00.000Z - headgate - call - CEF:0/);
});

test.each([
  [" act=allow", "a repeated key"],
  [" x=a=b", "a bad extension"],
  [" x=a\\", "a bad extension"],
  ["\n", "a control character"],
])("the strict reader refuses a message that ends in %j", (tail, error) => {
  expect(() => readSyslog(Buffer.from(`${written(block)}${tail}`))).toThrow(error);
});
