import { expect, test } from "vitest";
import { badgeOf } from "../decisions/event-text.ts";
import { eventOf } from "../decisions/testing/fake-audit-reader.ts";
import { toEntry } from "./entries.ts";
import { groupEntries, withoutRedundant } from "./groups.ts";
import { byColumn, FOLDED_ROWS, layOutGraph } from "./layout.ts";
import { buildLineageGraph } from "./lineage.ts";
import { traceSelection } from "./selection.ts";

const read = (tool: string, more = {}) => ({
  ...{ tool, apps: [tool.split("_")[0]], classification: "confidential", tags: [], untrusted: false, scope: "session" },
  ...more,
});
const blocked = (tool: string, rules: string[], sources = [], more = {}) => ({
  ...{ action: "block", refused: true, guardrail: "cross_app_flow", tool, rules, sources },
  ...more,
});
const cleared = { kind: "admin", action: "session.clear", tool: null };
const [drive, crm] = [read("drive_read"), read("crm_get")];

/** `events` are oldest first. */
function session(events, records = []) {
  const known = new Map();
  const entries = events.map((fields, index) => toEntry(eventOf(index + 1, fields), known)).reverse();
  const lineage = buildLineageGraph(entries, records);
  const nodes = [...lineage.nodes.values()];
  const links = lineage.links.map(({ from, to, isDecisive }) => `${from.name} ${isDecisive ? ">" : "~"} ${to.name}`);
  return { entries, lineage, nodes, links: links.sort(), named: (name) => nodes.find((node) => node.name === name) };
}

test("reads are linked to the first rule alone, and a guardrail or a rule with no source to none", () => {
  const { links, named } = session(
    [
      blocked("mail", ["first", "second"], [drive]),
      blocked("__proto__", ["unmatched_tools"]),
      blocked("shell", [], [], { guardrail: "rbac_guard" }),
    ],
    [drive, crm],
  );
  expect(links).toStrictEqual([
    "crm > crm_get",
    "drive > drive_read",
    "drive_read > first",
    "first > mail",
    "rbac_guard > shell",
    "second ~ mail",
    "unmatched_tools > __proto__",
  ]);
  expect(named("second")).toMatchObject({ withUnknownReads: 1, withNoRead: 0 });
  expect(named("unmatched_tools")).toMatchObject({ withUnknownReads: 0, withNoRead: 1 });
  expect(named("rbac_guard")).toMatchObject({ isGuardrail: true });
});

test("a read that was cleared, has expired or is from elsewhere is not taken for the one that the session has", () => {
  const elsewhere = ["principal", "reference", "call"].map((scope) => ({ ...drive, scope }));
  const { nodes } = session(
    [blocked("old", ["r"], [drive]), cleared, blocked("new", ["r"], [crm, ...elsewhere])],
    [drive],
  );
  const reads = nodes.filter(({ column }) => column === "read");
  expect(
    reads.map(({ name, read, gone, records, calls }) => [name, read.scope, gone, records.length, calls]),
  ).toStrictEqual([
    ["drive_read", "session", null, 1, 0],
    ["crm_get", "session", "dropped", 0, 1],
    ["drive_read", "principal", null, 0, 1],
    ["drive_read", "reference", null, 0, 1],
    ["drive_read", "call", null, 0, 1],
    ["drive_read", "session", "cleared", 0, 1],
  ]);
});

test("a selection follows real calls, and not every line", () => {
  const { lineage, entries, named } = session(
    [
      { tool: "drive_read" },
      blocked("paste", ["r"], [drive]),
      { tool: "crm_get" },
      blocked("mail", ["r", "also"], [crm]),
    ],
    [drive, crm],
  );
  const selected = (name: string) => {
    const { nodes, hasEntry } = traceSelection(lineage, named(name));
    return [[...nodes].map((node) => node.name).sort(), entries.filter(hasEntry).map(({ pattern }) => pattern.tool)];
  };
  expect(selected("drive")).toStrictEqual([
    ["drive", "drive_read", "paste", "r"],
    ["paste", "drive_read"],
  ]);
  expect(selected("mail")).toStrictEqual([["also", "crm", "crm_get", "mail", "r"], ["mail"]]);
  expect(selected("also")).toStrictEqual([["also", "mail"], ["mail"]]);
});

test("a fold keeps the one block among many warnings, shows what is pinned, and loses no link", () => {
  const warnings = Array.from({ length: 600 }, (_, at) =>
    blocked(`chat_${at % 300}`, ["w"], [drive], { action: "warn" }),
  );
  const { lineage, named } = session([blocked("paste", ["r"], [drive]), ...warnings], [drive]);
  const { lanes, lines } = layOutGraph(
    lineage,
    byColumn(() => FOLDED_ROWS),
    named("chat_99"),
  );
  expect(lanes[3].shown.map(({ name }) => name)).toEqual(expect.arrayContaining(["paste", "chat_99"]));
  expect([lanes[3].shown.length, lanes[3].folded.length]).toStrictEqual([8, 293]);
  expect(lines.flatMap(({ links }) => links)).toHaveLength(lineage.links.length);
  expect(
    layOutGraph(
      lineage,
      byColumn(() => 300),
    ).lanes[3].shown,
  ).toHaveLength(301);
});

test("a rule that two apps share goes between those of each", () => {
  const { lineage } = session([
    blocked("x", ["a-both"], [crm, drive]),
    blocked("y", ["crm"], [crm]),
    blocked("z", ["drive"], [drive]),
  ]);
  expect(
    layOutGraph(
      lineage,
      byColumn(() => FOLDED_ROWS),
    ).lanes[2].shown[1].name,
  ).toBe("a-both");
});

test("similar calls make one group, whatever their reads and their plain outputs", () => {
  const [call, output] = [{ tool: "drive_read" }, { kind: "output", action: "recorded", tool: "drive_read" }];
  const { entries } = session([
    call,
    output,
    call,
    output,
    blocked("mail", ["r"], [drive]),
    blocked("mail", ["r"], [crm]),
    call,
  ]);
  const groups = groupEntries(withoutRedundant(entries)).map(({ entries }) => entries.map(({ sequence }) => sequence));
  expect(groups).toStrictEqual([[7], [6, 5], [3, 1]]);
});

test("a call that went ahead against the policy has an outcome of its own, which does not read as allowed or blocked", () => {
  const sent = { tool: "mail", rules: ["first"], sources: [drive] };
  const { nodes } = session([
    { ...sent, request_id: "approved" },
    { ...sent, degraded: true, severity: "high" },
  ]);
  expect(nodes.filter(({ column }) => column === "outcome").map(({ pattern }) => badgeOf(pattern))).toStrictEqual([
    { label: "Not stopped", tone: "danger" },
    { label: "Allowed", tone: "good" },
  ]);
});
