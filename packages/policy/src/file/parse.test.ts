import { expect, test } from "vitest";
import { parsePolicyText } from "./parse.ts";

const policy = { description: "Café “rules”", apps: { crm: { tools: ["crm_*"] } } };
const json = JSON.stringify(policy, null, "\t");
const yaml = "description: Café “rules”\napps:\n  crm:\n    tools: [crm_*] # reads\n";
const parse = (text: string) => parsePolicyText(Buffer.from(text));

test.for([
  ["UTF-8", (text: string) => Buffer.from(text)],
  ["UTF-8 with a mark and CRLF", (text: string) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`)],
  ["CR alone", (text: string) => Buffer.from(text.replaceAll("\n", "\r"))],
  ["UTF-16, as PowerShell writes it", (text: string) => Buffer.from(`\ufeff${text}`, "utf16le")],
  ["big-endian UTF-16", (text: string) => Buffer.from(`\ufeff${text}`, "utf16le").swap16()],
] as const)("JSON and YAML are read from %s", ([, save]) => {
  expect([json, yaml].map((text) => parsePolicyText(save(text)))).toStrictEqual([policy, policy]);
});

test("a legacy encoding is refused, not guessed", () => {
  expect(() => parsePolicyText(Buffer.from("mode: enforce\ndescription: Café", "latin1"))).toThrow(
    "line 2 is not UTF-8",
  );
});

test.for([
  ["# nothing yet\n", /^it is empty$/],
  ['{"rules": [],\n "rules": []}', /^line 2, column 2: Map keys must be unique/],
  ["```yaml\nmode: enforce\n```", /^line 1, .*Markdown fence/],
  ['// exported\n{"mode": "enforce"}', /^line 1, .*do not start a comment/],
  ['{"tools": ["a_*", // and\n "b_*"]}', /^line 1: .*do not start a comment/],
  ["enabled:\u00a0true\nmode: enforce", /^line 1, .*no-break space/],
  ["apps:\n\u00a0\u00a0crm: {}", /^line 2: .*no-break space/],
  ["mode: enforce\nparam: *", /^line 2, .*needs quotes/],
  ["mode: enforce\ntools: *_read", /^line 2: .*needs quotes/],
  ["domain_in: @acme.example", /^line 1, .*needs quotes/],
  ["tools: “crm_*”", /^line 1: .*curly quotes/],
  ["equals: no", /^line 1: no is a boolean in YAML 1.1/],
  ["not_in: [a, Off]", /^line 1: Off is a boolean in YAML 1.1/],
  ["mode: enforce\n---\nmode: monitor", /^line 2, column 1: a second document starts here, and a file holds only one$/],
] as const)("%j is refused with its line and cause", ([text, message]) => {
  expect(() => parse(text)).toThrow(message);
});

test("what only looks like a typo is read as it is written", () => {
  const text =
    'principal_scope: off\nequals: "no"\nmatches: //x\nmessage: “Stop”\nin: [https://a.example]\na: &x {k: 1}\nb: {<<: *x}';
  expect(parse(text)).toStrictEqual({
    principal_scope: "off",
    equals: "no",
    matches: "//x",
    message: "“Stop”",
    in: ["https://a.example"],
    a: { k: 1 },
    b: { k: 1 },
  });
});
