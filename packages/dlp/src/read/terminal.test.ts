import { describe, expect, test } from "vitest";
import { PLACEHOLDER } from "../detect/placeholder.ts";
import { expectMasked, masked } from "../testing/masking.ts";
import { generated, keyLines, LINE_PREFIXES, pem, tagsOf } from "../testing/outputs.ts";

const password = ["Summer", "2024", "!"].join("");
const token = `${"gh"}p_${generated(36)}`;

describe.each(Object.entries(LINE_PREFIXES))("after the prefix of %s", (_, prefix) => {
  const printed = (lines) => lines.map((line, index) => prefix(index + 8) + line).join("\n");
  const body = keyLines(1);

  test.each(
    Object.entries({
      "an encrypted key": pem(["Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,00FF", "", ...body]),
      "a PGP key": pem(["", ...body, "=Ab3d"], "PGP PRIVATE KEY BLOCK"),
      "a key of one line": pem(body.slice(0, 1), "PRIVATE KEY"),
      "a key's first line": pem(body).slice(0, 2),
      "a key's end": pem(body).slice(3),
      "a key with no marks": [`MIIEvQ${"IBADANBgkqhkiG9w0BAQEFAAS"}${generated(33)}`, ...body],
      "a key that a pager wrapped": pem(body.flatMap((line) => line.match(/.{1,52}/g))),
      "a PuTTY key": ["Private-Lines: 5", ...body, "Private-MAC: 00"],
      "a variable": ["PORT=80", `DB_PASSWORD=${password}`],
      "a name and a value": ["  - name: DB_PASSWORD", `    value: ${password}`],
      "a block of YAML": ["client_secret: >-", `  ${body[0]}`, `  ${body[1]}`, "port: 1"],
      "a command": ["cd /srv", `mysql -p${password} shop`],
    }),
  )("%s is found and masked", async (_, lines) => {
    expect(await tagsOf(printed(lines))).toStrictEqual(["secret"]);
    await expectMasked(printed(lines), [...body, password, generated(33), "=Ab3d"], 8);
  });

  test.each(
    Object.entries({
      "a certificate": pem(body, "CERTIFICATE"),
      "code that names the marks": [
        `const HEADER = "${pem([])[0]}";`,
        "const parsedPrivateKeyFromEnvironment = readPrivateKeyFromEnvironmentVariable();",
        `const FOOTER = "${pem([])[1]}";`,
      ],
      "a key with no body, and a certificate": [...pem(["..."]), ...pem(body, "CERTIFICATE")],
      "code that asks for a password": ["if not password:", "    user1name = ask()", "case 'password':", ""],
    }),
  )("%s is no secret", async (_, lines) => expect(await tagsOf(printed(lines))).toStrictEqual([]));
});

test.each(
  Object.entries({
    "a colour": (text) => `\x1b[1;38;5;208m${text}\x1b[0m`,
    "a colour inside it": (text) => `${text.slice(0, 4)}\x1b[m\x1b[K${text.slice(4)}`,
    "a colour on each character": (text) => text.replace(/./g, "\x1b[38:2:1:2:3m$&\x1b(B\x1b[m"),
    "an eight-bit colour": (text) => `\x9b31m${text}`,
    "a move of the cursor": (text) => `\x1b[?25lgot\x1b[12G${text}\x1b[2Bnext`,
    "a window's title": (text) => `\x1b]0;${text}\x07$ `,
    "a link's target": (text) => `\x1b]8;;${text}\x1b\\here\x1b]8;;\x1b\\`,
    "a manual page's bold": (text) => text.replace(/./g, "$&\b$&"),
    "zero bytes": (text) => `A=1\0${text}\0B=2`,
    "cat -v": (text) => `^[[32m${text}^[[0m`,
    "a script's colour": (text) => `\\033[32m${text}\\e[0m`,
    "a colour in JSON": (text) => JSON.stringify({ log: `\x1b[32m${text}\x1b[0m` }),
  }),
)("a finding is read and masked through %s", async (_, print) => {
  for (const [text, tags] of [
    [token, ["secret"]],
    [`password=${password}`, ["secret"]],
    ["536-90-4399", ["PII", "SSN"]],
    ["4111111111111111", ["credit_card"]],
    ["12 tests passed", []],
  ]) {
    expect(await tagsOf(print(text)), text).toStrictEqual(tags);
    await expectMasked(print(text), [token, password, "4399", "1111"]);
  }
});

test("a colour may be all that keeps a token from the word before it", async () => {
  expect(await masked(`using\x1b[32m${token}\x1b[0m`)).toBe(`using\x1b[32m${PLACEHOLDER}\x1b[0m`);
});

test("a table is read below its line numbers, and its ids are not taken for them", async () => {
  expect(await tagsOf("     1\tname,ssn\n     2\tAnn,536904399")).toStrictEqual(["PII", "SSN"]);
  expect(await tagsOf("id\tssn\n1\t536904399\n2\t")).toStrictEqual(["PII", "SSN"]);
});
