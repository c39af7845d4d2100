import { traceLine } from "@headgate/replay";
import fc from "fast-check";
import { expect, test } from "vitest";
import { BadLine, parseLine } from "./line-parsing.ts";

const SOUND = [
  { tool_name: "mail" },
  { type: "call", at: "2026-03-01 09:30:00+01", session_id: 7, tool_name: "mail", tool_params: "{}", action: "pass" },
  { type: "output", at: 12.5, tool_name: "read", tags: ["PII"] },
  { type: "clear", session_id: "s" },
  { type: "dismissal", session_id: "s", record_id: 3 },
  { type: "mandate", session_id: "s", until: "2026-03-01T09:30:00Z" },
  { type: "policy", version: 1, policy: {} },
  { type: "gap", at: 0 },
  { type: "start", format: 1 },
];
const FIELDS = ["__proto__", "other", ...traceLine.options.flatMap(({ shape }) => Object.keys(shape))];
const VALUES = [
  "",
  "x",
  "block",
  "x".repeat(513),
  "2026-02-30T00:00:00Z",
  0,
  1,
  -1,
  1.5,
  2 ** 53,
  true,
  [],
  ["a"],
  [""],
  {},
];

test("the compiled schema takes the lines that the plain one takes, and makes the same of them", () => {
  const edits = fc.array(fc.tuple(fc.constantFrom(...FIELDS), fc.constantFrom(undefined, ...VALUES)), { maxLength: 2 });
  const property = fc.property(fc.constantFrom(...SOUND), edits, (sound, edited) => {
    const text = JSON.stringify({ ...sound, ...Object.fromEntries(edited) });
    const plain = traceLine.safeParse(JSON.parse(text));
    const parse = () => parseLine({ number: 1, text }, false);
    if (plain.success) expect(parse()).toStrictEqual(plain.data);
    else expect(parse).toThrow(BadLine);
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
