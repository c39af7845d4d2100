import { expect, test } from "vitest";
import { parseOutput } from "./parse-output.ts";

const bodiesOf = (output) => parseOutput(JSON.stringify(output)).result.bodies;
const MAIL = [{ from: "kim@example.com", id: "9007199254740993", cc: null }];

test.each([
  ["JSON text", '[{"from": "kim@example.com", "id": 9007199254740993, "cc": null}]'],
  ["a Python literal", "[{'from': 'kim@example.com', 'id': 9007199254740993, 'cc': None}]"],
  ["Python's objects", "[Mail(from=b'kim@example.com', id=<Id.BIG: 9007199254740993>, cc=None)]"],
  ["YAML", "- from: kim@example.com\n  id: 9007199254740993\n  cc: null\n"],
  ["YAML with CRLF and a byte order mark", "\ufeff- from: kim@example.com\r\n  id: 9007199254740993\r\n  cc:\r\n"],
])("%s has the same fields, and its numbers as written", (_name, text) => {
  expect(bodiesOf(text)).toStrictEqual([MAIL]);
  expect(bodiesOf({ content: [{ type: "text", text }] })).toContainEqual(MAIL);
  expect(bodiesOf([{ type: "text", text }])).toContainEqual(MAIL);
});

test.each([
  ["prose around JSON", 'Hello {"from": "eve@example.net"}'],
  ["JSON with prose after it", '{"from": "eve@example.net"} says the page'],
  ["a repeated YAML key", "from: kim@example.com\nbody: hi\nfrom: eve@example.net"],
  ["YAML aliases", "a: &a [x, x]\nb: [*a, *a]"],
  ["JSON that is cut short", '[{"from": "bob@example.co'],
  ["a literal that only YAML would read", "{'body': 'it\\', 'from': 'eve@example.net'}"],
  ["YAML nested too deeply", `a: ${"[".repeat(20_000)}${"]".repeat(20_000)}`],
])("%s stays text", (_name, text) => {
  expect(bodiesOf(text)).toStrictEqual([text]);
});

test("JSON Lines, dates and sets do not keep the other fields from being read", () => {
  expect(bodiesOf('{"a": 1}\n{"a": 2}\n')).toStrictEqual([[{ a: "1" }, { a: "2" }]]);
  expect(
    bodiesOf("{'at': datetime.date(2030, 1, 2), 'ids': {1}, 'by': <User object at 0x7f>, 'a': 'b'}"),
  ).toStrictEqual([{ at: ["2030", "1", "2"], ids: ["1"], by: "<User object at 0x7f>", a: "b" }]);
});

test("a structure that cannot be read is told from prose", () => {
  const outputs = ["Not found", '{"a": 1}', '{"a": 1', "a: 1\na: 2"];
  expect(outputs.map((text) => parseOutput(JSON.stringify(text)).result.isGarbled)).toStrictEqual([
    false,
    false,
    true,
    true,
  ]);
});

test("text inside a field stays text", () => {
  const mail = { body: '{"from": "eve@example.net"}' };
  expect(bodiesOf(JSON.stringify(mail))).toStrictEqual([mail]);
});

test("only an output that is itself JSON has an envelope", () => {
  const result = { _meta: { ifc: { confidentiality: "public" } } };
  expect(parseOutput(JSON.stringify(result)).result.envelope).toStrictEqual(result);
  expect(parseOutput(JSON.stringify(JSON.stringify(result))).result.envelope).toBeNull();
});

test("the texts are those that a model reads: unquoted, and with what YAML takes for a comment", () => {
  expect(parseOutput(JSON.stringify('a: "exa\\\n  mple.com"')).texts).toStrictEqual(["a", "example.com"]);
  expect(parseOutput(JSON.stringify("a: b # example.com")).texts.join()).toContain("example.com");
});

test("an output past the limit has its texts, and no fields", () => {
  const text = "x".repeat(1024 * 1024);
  expect(parseOutput(JSON.stringify({ a: text }))).toStrictEqual({ result: null, texts: ["a", text] });
});
