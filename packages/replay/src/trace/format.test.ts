import { UNSCANNED_TAG } from "@headgate/policy";
import { GUARDRAILS, MODES, PATHS } from "@headgate/schemas";
import fc from "fast-check";
import { expect, test } from "vitest";
import { UnreadableArguments } from "../history/entries.ts";
import { ANSWERS } from "../report/schema.ts";
import { traceLine } from "./format.ts";
import { TraceReader } from "./reader.ts";
import { lineOf } from "./writer.ts";

const record = (shape) => fc.record(shape, { noNullPrototype: true });
const kind = (name, shape) => record({ kind: fc.constant(name), ...shape });
const name = fc.oneof(
  fc.string({ unit: "binary", minLength: 1 }),
  fc.constantFrom("__proto__", "7", "a\u2028b", "\ud800"),
);
const nameOrEmpty = fc.oneof(name, fc.constant(""));
const names = fc.array(name, { maxLength: 3 });
const atMs = fc.integer({ min: 0, max: 4e12 });
const whole = fc.nat(1e6);
const fromOne = fc.integer({ min: 1, max: 1e6 });
const json = fc.dictionary(name, fc.jsonValue({ maxDepth: 2 }), { maxKeys: 3 }).map((value) => JSON.stringify(value));
const moment = {
  unconfirmedMs: fc.option(fc.integer({ min: 1 }), { nil: undefined }),
  sequence: fromOne,
  atMs,
  policyVersion: whole,
};

const lifetime = whole.map((seconds) => seconds * 1000);
const few = (each) => fc.array(each, { maxLength: 3 });
const print = fc.integer({ min: 0, max: 2 ** 48 - 1 });
const fingerprints = few(print).map((list) => list.toSorted((a, b) => a - b));
const findings = record({
  hits: names,
  misses: names,
  names: few(
    record({ entryDigest: name, items: few(print), folders: few(print), gap: fc.constantFrom("none", "too_many") }),
  ),
  trusted: few(record({ entryDigest: name, fingerprints })),
  written: fc.option(record({ fingerprints, isPartial: fc.boolean() })),
  untrusted: fc.option(record({ identifiers: fingerprints, words: fingerprints, isPartial: fc.boolean() })),
});

const useWith = (argumentsDigest) =>
  record({
    agent: nameOrEmpty,
    session: fc.option(name),
    keySession: fc.option(name),
    user: fc.option(name),
    // No flow rule reads the instance, so a trace does not keep it.
    instance: fc.constant(null),
    tool: name,
    route: nameOrEmpty,
    toolCallId: nameOrEmpty,
    argumentsDigest,
    path: fc.constantFrom(...PATHS),
  });

const readable = fc
  .tuple(json, fc.option(nameOrEmpty, { nil: undefined }))
  .map(([text, resource]) => ({ arguments: () => JSON.parse(text), resource: () => resource }));

const unreadable = {
  arguments() {
    throw new UnreadableArguments();
  },
};

const entry = fc.oneof(
  kind("policy", { version: fromOne, document: fc.option(json) }),
  kind("gap", { atMs, lifetimeMs: lifetime, itemLifetimeMs: lifetime }),
  kind("prompt", { ...moment, agent: nameOrEmpty, session: name, fingerprints }),
  kind("unlabelling", { ...moment, store: name, item: print }),
  kind("clear", { ...moment, session: name }),
  kind("opening", { ...moment, session: name, untilMs: atMs }),
  kind("dismissal", { ...moment, session: name, factSequence: whole, tags: fc.option(names), count: fromOne }),
  kind("output", {
    ...moment,
    use: useWith(fc.option(name)),
    tags: fc.uniqueArray(name, { maxLength: 3 }).map((tags) => tags.toSorted()),
    findings: fc.option(findings),
    masking: fc.option(
      record({
        values: fc.option(fc.nat()),
        findings: few(record({ tag: name, count: fc.nat() })),
        originalTags: few(name),
        failure: fc.option(name),
      }),
    ),
    isReplaceable: fc.boolean(),
    scan: name,
    isOverdue: fc.boolean(),
    isScannedAfresh: fc.constant(false),
  }).map((output) => (output.isOverdue ? { ...output, tags: [UNSCANNED_TAG], findings: null } : output)),
  kind("call", {
    ...moment,
    use: useWith(name),
    contents: fc.oneof(readable, readable, fc.constant(unreadable)),
    assessment: fc.constant(null),
    referenceLabels: names,
    denial: fc.option(fc.constantFrom(...GUARDRAILS)),
    tenantMode: fc.constantFrom(...MODES),
    approvals: fc.nat(5),
    isApprovalRefused: fc.boolean(),
    isDegraded: fc.boolean(),
    isSuperseded: fc.boolean(),
    assessedVersion: fc.option(whole, { nil: undefined }),
    flowControlOff: fc.boolean(),
    pinnedVersion: fc.option(whole),
    engineVersion: whole,
    recorded: record({ action: fc.constantFrom(...ANSWERS), rules: names }),
  }),
);

function opened(each) {
  if (each.kind !== "call") return each;
  try {
    return { ...each, contents: [JSON.stringify(each.contents.arguments()), each.contents.resource()] };
  } catch (error) {
    return { ...each, contents: error.constructor.name };
  }
}

const entriesOf = (...lines) => {
  const reader = new TraceReader();
  return lines.flatMap((line) => reader.entriesOf(traceLine.parse(JSON.parse(JSON.stringify(line)))));
};

test("every kind of entry comes back from its line as it was", () => {
  const kinds = new Set();
  const property = fc.property(entry, (written) => {
    kinds.add(written.kind);
    expect(entriesOf(lineOf(written)).map(opened)).toStrictEqual([opened(written)]);
  });
  fc.assert(property, { seed: 1, numRuns: 700 });
  expect([...kinds].sort()).toStrictEqual([
    "call",
    "clear",
    "dismissal",
    "gap",
    "opening",
    "output",
    "policy",
    "prompt",
    "unlabelling",
  ]);
});

test.each([
  "2026-03-01T09:30:00.250Z",
  "2026-03-01T10:30:00.250000+01:00",
  "2026-03-01 09:30:00.25+00",
  "2026-03-01 04:00:00.250 -0530",
  "2026-03-01 09:30:00.250 UTC",
  1772357400.25,
])("the time %s is read", (at) => {
  expect(entriesOf({ at, tool_name: "t" })[0].atMs).toBe(1772357400250);
});

test.each(["2026-03-01T09:30:00", "2026-03-01", "03/01/2026 09:30Z", "2026-02-30T09:30:00Z", 1772357400250, -1])(
  "the time %s is not guessed at",
  (at) => {
    expect(traceLine.safeParse({ at, tool_name: "t" }).error.issues.map(({ path }) => path)).toStrictEqual([["at"]]);
  },
);

test("a call as a harness logs it equals the same call in our own words", () => {
  const theirs = { session_id: 17, tool_name: "t", tool_params: '{"b":1,"a":2}', action: "pass", meta: { span: 1 } };
  const ours = { session_id: "17", tool_name: "t", tool_params: { b: 1, a: 2 } };
  expect(entriesOf(theirs).map(opened)).toStrictEqual(entriesOf(ours).map(opened));
});

test("lines are numbered, take the time of the line before, and a call with tags gives its output too", () => {
  const entries = entriesOf({ at: 5, tool_name: "read", tags: ["b", "a"] }, { tool_name: "send" });
  expect(entries.map(({ kind, sequence, atMs, tags }) => [kind, sequence, atMs, tags])).toStrictEqual([
    ["call", 1, 5000, undefined],
    ["output", 2, 5000, ["a", "b"]],
    ["call", 3, 5000, undefined],
  ]);
});
