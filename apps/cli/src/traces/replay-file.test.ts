import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { starterPolicy, validatePolicy } from "@headgate/policy";
import { afterAll, afterEach, expect, test, vi } from "vitest";
import { applyGate, parseFailOn } from "../report/gate.ts";
import { replayFile } from "./replay-file.ts";

const folder = mkdtempSync(join(tmpdir(), "headgate-traces-"));
const file = join(folder, "trace.jsonl");
const notes = vi.spyOn(console, "error").mockImplementation(() => {});
afterEach(() => notes.mockClear());
afterAll(() => rmSync(folder, { recursive: true }));

const policyWith = (more = {}) => validatePolicy({ ...starterPolicy, mode: "enforce", ...more }).policy;
const QUESTION = {
  policy: policyWith(),
  baseline: null,
  isEnforced: false,
  sinceMs: null,
  untilMs: null,
  agent: null,
  session: null,
  afterSequence: 0,
};

const START = { type: "start", format: 1, tenant_id: "acme" };
const END = { type: "end" };
const read = { at: 100, session_id: "s", tool_name: "drive_read" };
const paste = { at: 200, session_id: "s", tool_name: "pastebin_create" };

function replay(lines, question = {}) {
  writeFileSync(file, lines.map((line) => (typeof line === "string" ? line : JSON.stringify(line))).join("\n"));
  return replayFile(file, { ...QUESTION, ...question });
}

const counts = ({ calls, newly_blocked }) => ({ calls, newly_blocked });

const refusal = (lines) =>
  replay(lines).then(
    () => "a report",
    ({ message, details = [] }) => [message.replace(`${file}: `, ""), ...details],
  );

test("a read and then a paste is newly blocked", async () => {
  expect(counts(await replay([read, paste]))).toStrictEqual({ calls: 2, newly_blocked: 1 });
  expect(notes.mock.calls).toStrictEqual([]);
});

test("a file from PowerShell, and a table's rows with their nulls, give the same report", async () => {
  const clean = await replay([read, paste]);
  const nulls = { type: null, action: null, tags: null, tool_output: null, remark: null };
  expect(await replay([{ ...nulls, ...read }, paste])).toStrictEqual(clean);
  writeFileSync(file, `\ufeff\r\n${JSON.stringify(read)}\r\n \r\n${JSON.stringify(paste)}\r\n`, "utf16le");
  expect(await replayFile(file, QUESTION)).toStrictEqual(clean);
});

test("what comes before an export's since builds lineage, and is counted only if asked for", async () => {
  const lines = [{ ...START, since: 150 }, read, paste, END];
  expect(counts(await replay(lines))).toStrictEqual({ calls: 1, newly_blocked: 1 });
  expect(counts(await replay(lines, { sinceMs: 0 }))).toStrictEqual({ calls: 2, newly_blocked: 1 });
});

test("an output is scanned as it is written, so a card number too long for a float is found", async () => {
  const output = '{"at":100,"session_id":"s","tool_name":"till","tool_output":{"card":6205500000000000004}}';
  const report = await replay([output, paste]);
  expect(report.by_tool.find(({ tool }) => tool === "till").tags).toStrictEqual(["credit_card"]);
  expect(report.newly_blocked).toBe(1);
});

test("an output is scanned with the candidate's patterns, or with none those then in force", async () => {
  const policy = policyWith({ tag_patterns: { PHI: "MRN-\\d{8}" }, tag_classifications: { PHI: "restricted" } });
  const chart = { ...read, tool_name: "chart", tool_output: "MRN-12345678" };
  expect((await replay([chart, paste])).newly_blocked).toBe(0);
  expect((await replay([chart, paste], { policy })).newly_blocked).toBe(1);
  const under = [chart, paste].map((line) => ({ ...line, policy_version: 3 }));
  expect((await replay([{ type: "policy", version: 3, policy }, ...under], { policy: null })).newly_blocked).toBe(1);
});

test("a baseline has the tags that its own patterns find", async () => {
  const classes = { tag_classifications: { PHI: "restricted" } };
  const [finding, missing] = ["MRN-\\d{8}", "MRN:\\d{8}"].map((PHI) =>
    policyWith({ ...classes, tag_patterns: { PHI } }),
  );
  const lines = [{ ...read, tool_name: "chart", tool_output: "MRN-12345678" }, paste];
  expect(await replay(lines, { baseline: finding, policy: missing })).toMatchObject({ changed: 1, newly_allowed: 1 });
  expect(await replay(lines, { baseline: missing, policy: finding })).toMatchObject({ changed: 1, newly_blocked: 1 });
  expect(await replay(lines, { baseline: finding, policy: finding })).toMatchObject({ changed: 0 });
  expect(notes.mock.calls).toStrictEqual([]);
});

test("a gate over a window that outlasts the export says where the export was cut", async () => {
  const saidUntil = async (untilMs) =>
    applyGate(await replay([{ ...START, until: 150 }, read, END], { untilMs }), parseFailOn("changed")).details;
  const cut = ["The export was cut at 1970-01-01 00:02:30 UTC, so later calls were not seen."];
  expect([await saidUntil(150_000), await saidUntil(150_001), await saidUntil(null)]).toStrictEqual([[], cut, cut]);
});

test("it warns of what would make a report look quiet", async () => {
  await replay([{ tool_name: "chart", tool_output: "" }]);
  expect(notes.mock.calls.flat()).toStrictEqual([
    "warning: no call has a session_id, so only a principal can carry a read to a later call",
  ]);
});

test("each bad line is named with its field and cause", async () => {
  const lines = [
    read,
    "",
    { tool: "x", sessionId: "s", cost: 1 },
    { ...read, at: 1772357400250, tool_params: [] },
    { ...read, action: "deny", degraded: "no" },
    { type: "note" },
    "7",
    '{"tool_name":"t","session_id":12345678901234567890}',
    "{cut",
  ];
  expect(await refusal(lines)).toStrictEqual([
    "7 bad lines, so there is no report",
    "line 3: tool_name: required; unknown field 'tool' (did you mean 'tool_name'?); unknown field 'sessionId' (did you mean 'session_id'?); unknown field 'cost' (drop it, or move it under 'meta')",
    "line 4: at: must be seconds since 1970, or like 2026-03-01T09:30:00Z, with its zone; tool_params: must be a JSON object",
    "line 5: action: must be one of allow, warn, require_approval, block, pass, monitor, pending_confirmation (got 'deny'); degraded: must be true or false",
    "line 6: type: must be call, superseded_call, output, prompt, clear, store_clear, dismissal, mandate, policy, gap, start or end",
    "line 7: must be a JSON object",
    "line 8: session_id: must be text, or a whole number of up to 15 digits",
    expect.stringMatching(/^line 9: it is not JSON: /),
  ]);
});

test("past 20 bad lines the rest are counted", async () => {
  const listed = Array.from({ length: 20 }, (_, at) => `line ${at + 1}: tool_name: required`);
  expect(await refusal(Array(23).fill({}))).toStrictEqual([
    "23 bad lines, so there is no report",
    ...listed,
    "and 3 more",
  ]);
});

const deep = `${"[".repeat(50_000)}${"]".repeat(50_000)}`;

test.each([
  ["nothing", ["", " "], "it is empty"],
  ["no end line", [START, read], "it has a start line and no end line, so it was cut short"],
  ["no start line", [read, END], "line 2: this end line has no start line"],
  ["two exports", [START, read, END, START, paste, END], "line 4: an export starts here, after other lines."],
  ["two tenants' exports", [START, END, { ...START, tenant_id: "beta" }], "line 3: this is of the tenant 'beta'"],
  [
    "two tenants' calls",
    [
      { ...read, tenant_id: "a" },
      { ...paste, tenant_id: "b" },
    ],
    "line 2: this is of the tenant 'b'",
  ],
  ["a line after the end", [START, END, read], "line 3: it follows the end line."],
  ["a newer format", [{ ...START, format: 2 }, END], "line 1: format: must be 1: a newer Headgate"],
  ["times that begin late", [{ tool_name: "t" }, paste], "line 2: at: the lines before this one have no time."],
  [
    "a pretty array",
    [JSON.stringify([read], null, 2)],
    "line 1: this is a JSON array. A trace has one object on each line: jq -c '.[]' FILE",
  ],
  ["a pretty object", [JSON.stringify(read, null, 2)], "line 1: this object spans lines."],
  ["deep arguments", [`{"tool_name":"t","tool_params":{"a":${deep}}}`], "line 1: it is nested too deeply"],
  [
    "a deep output",
    [`{"tool_name":"t","tool_output":${deep}}`],
    "line 1: tool_output: The output is not JSON, or is nested too deeply",
  ],
])("a file with %s gets no report", async (_, lines, cause) => {
  expect((await refusal(lines)).at(-1).slice(0, cause.length)).toBe(cause);
});

test("a missing file and a folder are named as such", async () => {
  const missing = join(folder, "none");
  await expect(replayFile(missing, QUESTION)).rejects.toThrow(`${missing}: there is no file at ${missing}`);
  await expect(replayFile(folder, QUESTION)).rejects.toThrow(`${folder}: it is a folder`);
});
