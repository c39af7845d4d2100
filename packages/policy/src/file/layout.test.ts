import { expect, test } from "vitest";
import { Document, stringify } from "yaml";
import { OPERATORS } from "../language/operators.ts";
import { quoteAmbiguousText, VALUE_FIELDS } from "./layout.ts";
import { parsePolicyText } from "./parse.ts";

const parse = (text: string) => parsePolicyText(Buffer.from(text));
const inApp = (lines: string) => `apps:\n  drive:\n${lines.replace(/^/gm, "    ")}\n`;
const inRule = (lines: string) => `exposure_rules:\n  - tools: a\n${lines.replace(/^/gm, "    ")}\n`;
const READ_WRITE = 'did you mean the list ["Read", "Write"]?';

test.for([
  [inApp("tools:\n  Read\n  Write"), "line 4: tools: ", READ_WRITE],
  [inApp("tools:\n  -Read\n  -Write"), "line 4: tools: ", READ_WRITE],
  [inApp("tools:\n  \u2013 Read\n  \u2013 Write"), "line 4: tools: ", READ_WRITE],
  [inApp("tools:\n  - Read\n    - Write"), "line 4: tools: ", READ_WRITE],
  [inApp("tools:\n  - Read\n  -Write"), "line 5", "a space after the dash"],
  [inApp("tools: [Read\n  Write]"), "line 3: tools: ", READ_WRITE],
  [inApp("tools: [Read Write]"), "line 3: tools: ", READ_WRITE],
  [inApp("tools: Read Write"), "line 3: tools: ", "in quotes"],
  [inApp("tools: |\n  Read\n  Write"), "line 3: tools: ", READ_WRITE],
  [inApp("routes: >-\n  Read\n  Write"), "line 3: routes: ", READ_WRITE],
  [inApp("tools: a\nclassification:"), "line 4: classification: ", "has no value"],
  [inApp("tools: a\nclassification: #confidential"), "line 4: classification: ", "has no value"],
  [inApp("tools: a\ndescription: >\n  Our files\n  classification: restricted"), "line 4: ", "'classification:'"],
  [inRule("unless:\nparam: owner\nequals: acme"), "line 3: unless: ", "has no value"],
  [inRule("param: owner repo"), "line 3: param: ", '["owner", "repo"]'],
  [inRule("in:\n  - Read\n    - Write"), "line 4: in: ", READ_WRITE],
  [inRule("not_in: [Read\n  Write]"), "line 3: not_in: ", READ_WRITE],
  [inRule("in:\n  - Read, Write"), "line 4: in: ", READ_WRITE],
  [inRule("equals: Read, Write"), "line 3: equals: ", 'in: ["Read", "Write"]'],
  [inRule("equals: public# the default"), "line 3: equals: ", "a space before #"],
  [inRule("matches: ^/etc/# system files"), "line 3: matches: ", "a space before #"],
  [inRule("in:\n  - #general\n  - random"), "line 4: in: ", "has no value"],
  ["tag_patterns:\n  ID:\n    - Read\n      - Write", "line 3: ID: ", READ_WRITE],
  ["tag_patterns:\n  ID:\n    Read\n    Write", "line 3: ID: ", READ_WRITE],
  ["filter:\n  tools:\n    Read\n    Write", "line 3: tools: ", READ_WRITE],
  ["init:\n  set:\n    channels:\n      Read\n      Write", "line 4: channels: ", READ_WRITE],
] as const)("%j is refused", ([text, place, meaning]) => {
  expect(() => parse(text)).toThrow(place);
  expect(() => parse(text)).toThrow(meaning);
});

test("a name with a space is written in quotes, and text may take several lines", () => {
  const text = `rules:
apps:
  mail:
    description: >
      Our mail.
      Note: it is shared.
    tools: ["Send Email", 'Read Email']
    exposure: null
exposure_rules:
  - param: "First Name"
    in: [Customer Data, "Acme, Inc."]
    matches: a long pattern
      that was folded
    message:
stories:
  s: [{ call: x, args: { tools: a b, empty: } }]`;
  expect(parse(text)).toStrictEqual({
    rules: null,
    apps: {
      mail: { description: "Our mail. Note: it is shared.\n", tools: ["Send Email", "Read Email"], exposure: null },
    },
    exposure_rules: [
      {
        param: "First Name",
        in: ["Customer Data", "Acme, Inc."],
        matches: "a long pattern that was folded",
        message: null,
      },
    ],
    stories: { s: [{ call: "x", args: { tools: "a b", empty: null } }] },
  });
});

test("a policy that is written with its ambiguous text in quotes reads back the same", () => {
  const long = "one - two ".repeat(20).trim();
  const policy = {
    apps: { mail: { description: "Notes\naction: none", tools: ["Send Email"] } },
    exposure_rules: [{ equals: "Acme, Inc.", in: [long, "C# notes", "a\nb"], matches: long }],
  };
  expect(() => parse(stringify(policy))).toThrow();
  const document = new Document(policy);
  quoteAmbiguousText(document);
  expect(parse(document.toString())).toStrictEqual(policy);
});

// This module keeps its own list, so that the console can parse a file without loading the whole language.
test("VALUE_FIELDS lists every operator that takes literal values", () => {
  const literal = OPERATORS.filter(({ operandKind }) => operandKind === "value" || operandKind === "values");
  expect(VALUE_FIELDS).toStrictEqual(new Set(literal.map(({ name }) => name)));
});
