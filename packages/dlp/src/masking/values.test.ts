import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { scan } from "../scan.ts";
import { ValueMasker } from "./values.ts";

const masked = (text) => new ValueMasker().text(text).replaceAll("<headgate:masked>", "<m>");
const lines = (...each) => each.join("\n");

describe("a credential file keeps its names and loses its values", () => {
  test.each([
    ["a plain value", "PORT=3000", "PORT=<m>"],
    ["words in quotes", 'PHRASE="correct horse battery"', "PHRASE=<m>"],
    ["an export", "export DB_URL=postgres://a:b@db/x", "export DB_URL=<m>"],
    ["a comment after a value", "KEY=abc # the old one was xyz", "KEY=<m>"],
    ["variables with no value", 'S3_BUCKET=\nHOST=\nNAME=""', 'S3_BUCKET=\nHOST=\nNAME=""'],
    ["Windows line ends", "A=1\r\n\r\nB=2\r\n", "A=<m>\r\n\r\nB=<m>\r\n"],
    ["old Mac line ends", "A=1\rB=2", "A=<m>\rB=<m>"],
    ["a byte order mark", "\ufeffA=1", "\ufeffA=<m>"],
    ["a value that is commented out", "# OLD_KEY=abc", "# OLD_KEY=<m>"],
    ["a comment", "# hunter: is the admin's password", "# <m>"],
    ["numbered lines", "     1\tA=1\n    12→K8S_TOKEN=2", "     1\tA=<m>\n    12→K8S_TOKEN=<m>"],
    ["a diff", "```diff\n@@ -1 +1 @@\n-A=1\n+A=2\n B=3\n```", "```diff\n<m>\n-A=<m>\n+A=<m>\n B=<m>\n```"],
    ["an INI file", "[profile dev]\naws_access_key_id = AK1", "[profile dev]\naws_access_key_id = <m>"],
    ["an npmrc", "//npm.example.com/:_authToken=abc", "//npm.example.com/:_authToken=<m>"],
    ["a netrc", "machine example.com login bob password pw", "<m>"],
    ["a pgpass", "db:5432:app:bob:pw", "<m>"],
    ["a URL with a password", "https://bob:pa=ss@example.com", "<m>"],
    ["a lone token", "hvs.CAESIk3Jd8s0QmZx=\n", "<m>\n"],
    ["a lone password with an equals sign", "summer=time!\n", "<m>\n"],
    ["a comment that starts with a quote", "# 'tis a note\nA=1", "# <m>\nA=<m>"],
    [
      "names in several styles",
      "org.slf4j.showDateTime=1\nAWSAccessKeyId=2",
      "org.slf4j.showDateTime=<m>\nAWSAccessKeyId=<m>",
    ],
    ["JSON whose keys are logins", '{"admin:hunter":1,"User Id=sa;Password=pw":1}', '{"<m> 1":"<m>","<m> 3":"<m>"}'],
    ["YAML", "users:\n  - name: bob\n    db: pw\n    - pw2", "users:\n  - name: <m>\n    db: <m>\n    - <m>"],
    ["JSON on one line", '{"pin":1234,"a":{"b":["x\\"y"],"on":true}}', '{"pin":"<m>","a":{"b":["<m>"],"on":true}}'],
    ["JSON with its layout", '{\n  "key": "x",\n  "none": ""\n}', '{\n  "key": "<m>",\n  "none": ""\n}'],
    ["JSON whose keys are tokens", '{"Zx81hTnW4Kq2vQ7p":"admin"}', '{"<m> 1":"<m>"}'],
    [
      "a part of a JSON file",
      '  "client_secret": "abc",\n  "list": [\n    "def"\n  ]',
      '  "client_secret": <m>\n  "list": [\n    <m>\n  ]',
    ],
  ])("%s", (_, text, expected) => {
    expect(masked(text)).toBe(expected);
  });

  test.each([
    ["double quotes", lines('A="one', "user=bob", 'pass: x"')],
    ["single quotes", lines("A='one", "user=bob", "pass: x'")],
    ["triple quotes", lines('A="""', 'user="bob"', 'pass: x"""')],
    ["an escaped quote", lines('A="one\\"', "user=bob", 'pass: x"')],
    ["a backslash", lines("A=one\\", "user=bob\\", "pass: x")],
    ["a here-document", lines("A=<<EOT", "user=bob", "EOT")],
    ["a PEM block", lines("A=-----BEGIN KEY-----", "user=bob", "-----END KEY-----")],
  ])("the later lines of a value in %s are no names", (_, value) => {
    expect(masked(lines(value, "B=2"))).toBe(lines("A=<m>", "<m>", "<m>", "B=<m>"));
  });

  test("a block of text in YAML is one value", () => {
    expect(masked(lines("a:", "  key: |", "    user: bob", "  next: 1"))).toBe(
      lines("a:", "  key: |", "    <m>", "  next: <m>"),
    );
  });

  test.each(["k: |2", "k: | # note", "k: !vault |", "k: &a |", "user = bob", "- k: >-", "  - |"])(
    "the lines below %s are its value",
    (first) => expect(masked(lines(first, "    hunter: c", "next: 1"))).toMatch(/^.*\n {4}<m>\nnext: <m>$/),
  );

  test("a generated token is seldom taken for a name", () => {
    const token = fc.string({
      unit: fc.constantFrom(..."abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"),
      minLength: 12,
      maxLength: 12,
    });
    const shown = fc
      .sample(fc.noBias(token), { seed: 16, numRuns: 5000 })
      .filter((each) => masked(`${each}: bob`) !== "<m>");
    expect(shown.length).toBeLessThan(10);
  });

  test("a read that starts in the middle of a key shows none of it", () => {
    const line = fc.tuple(
      fc.noBias(fc.uint8Array({ minLength: 9, maxLength: 48, size: "max" })),
      fc.constantFrom("base64", "base64url", "hex"),
      fc.constantFrom("", "=", "=="),
    );
    const isHidden = ([bytes, encoding, padding]) =>
      /^[+-]*<m>$/.test(masked(Buffer.from(bytes).toString(encoding) + padding));
    fc.assert(fc.property(line, isHidden), { seed: 16, numRuns: 3000 });
  });

  test("no value shows, whatever it holds", () => {
    const value = fc.string({ unit: fc.constantFrom(..."=:#'\"` \\{}[]-|>Xx0"), maxLength: 12 });
    const file = fc.array(fc.tuple(fc.constantFrom("A=", "b: ", "export C=", "# D="), value, value), { maxLength: 6 });
    const isHidden = (entries) => !masked(lines(...entries.map(([name, a, b]) => `${name}${a}q${b}`))).includes("q");
    fc.assert(fc.property(file, isHidden), { seed: 16, numRuns: 3000 });
  });

  test("what is left holds no finding", async () => {
    const text = new ValueMasker().text("DB_PASSWORD=Madeup7Kq2vZx81hTnW4\nssn: 536-90-4399");
    expect(await scan(JSON.stringify(text), [])).toStrictEqual([]);
  });
});
