import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { maskFindings } from "./masking/findings.ts";
import { scan } from "./scan.ts";
import { expectMasked } from "./testing/masking.ts";
import { base64, generated, tagsOf } from "./testing/outputs.ts";

const SSN = ["PII", "SSN"];
const WRAPPERS = {
  json: (text) => JSON.stringify({ body: text }),
  "json in a log line": (text) => `INFO got ${JSON.stringify([text])} in 3 ms`,
  "json that was cut off": (text) => JSON.stringify({ body: text, more: 1 }).slice(0, -4),
  percent: encodeURIComponent,
  entities: (text) => text.replace(/[^a-z]/gi, (char) => `&#${char.charCodeAt(0)};`),
  base64,
  base64url: (text) => Buffer.from(text).toString("base64url"),
  "wrapped base64": (text) => base64(`${"Notes follow. ".repeat(4)}\n${text}`).replace(/.{60}/g, "$&\n"),
  "data URL": (text) => `data:text/plain;base64,${base64(text)}`,
};
const SAMPLES = [
  ["Her number is 536-90-4399.", SSN],
  ["name,ssn\nAnn,536904399", SSN],
  ['{"ssn": 536904399}', SSN],
  ["Paid with 4111 1111 1111 1111 today", ["credit_card"]],
  [`export KEY=${"gh"}p_${generated(36)}`, ["secret"]],
  ["The meeting moved to Tuesday.", []],
];

describe("layers", () => {
  // This runs first: once optimised, the code has smaller stack frames, and recursion would fit.
  test("deep nesting in every layer does not overflow the stack", async () => {
    let json = '{"ssn": 536904399}';
    for (let layer = 0; layer < 12; layer++) json = `${'{"a":['.repeat(80)}${JSON.stringify(json)}${"]}".repeat(80)}`;
    expect(await scan(json, [])).toStrictEqual(SSN);
    expect((await maskFindings(json, SSN, [])).json).not.toContain("4399");
  });

  test.each(Object.entries(WRAPPERS))("a finding is read through %s", async (_, wrap) => {
    for (const [text, tags] of SAMPLES) expect(await tagsOf(wrap(text)), text).toStrictEqual(tags);
  });

  test("layers mix", async () => {
    const wrappers = fc.array(fc.constantFrom(...Object.values(WRAPPERS)), { maxLength: 4 });
    const property = fc.asyncProperty(fc.constantFrom(...SAMPLES), wrappers, async ([text, tags], wraps) => {
      const output = wraps.reduce((inner, wrap) => wrap(inner), text);
      expect(await tagsOf(output)).toStrictEqual(tags);
      await expectMasked(output, ["536", "4399", "4111", generated(36)]);
    });
    await fc.assert(property, { seed: 1, numRuns: 1000 });
  });

  test("JSON is read ten strings deep", async () => {
    let value = { columns: ["ssn"], rows: [[536904399]] };
    for (let level = 0; level < 10; level++) value = { text: JSON.stringify(value) };
    expect(await tagsOf(value)).toStrictEqual(SSN);
  });

  test("text that only looks encoded keeps its finding", async () => {
    expect(await tagsOf("100%536-90-4399")).toStrictEqual(SSN);
  });
});

describe("the JSON as it was sent", () => {
  test.each([
    ['{"ssn": "536904399", "ssn": null}', SSN],
    ['{"536-90-4399": true}', SSN],
    ['{"\\u0073sn": "\\u003536904399"}', SSN],
    ['{"card": 4111111111111111110}', ["credit_card"]],
    [" 4111111111111111 ", ["credit_card"]],
    ['{"__proto__": {"constructor": "536-90-4399"}}', SSN],
    [`${"[".repeat(128)}"536-90-4399"${"]".repeat(128)}`, SSN],
    ["null", []],
  ])("%s", async (json, tags) => {
    expect(await scan(json, [])).toStrictEqual(tags);
    expect((await maskFindings(json, tags, [])).json).not.toMatch(/36|4399|11/);
  });

  test("text that is not JSON is an error, not a clean output", async () => {
    await expect(scan('{"a" 1}', [])).rejects.toThrow("not JSON, or is nested too deeply, at character 5");
  });

  test("nothing beside a finding hides it", async () => {
    const textOf = (value) => (typeof value === "string" ? value : JSON.stringify(value));
    const noise = fc.oneof(fc.jsonValue(), fc.string({ unit: fc.constantFrom(..."[]{}\"'\\%&<>:=,|\n a1") }));
    const property = fc.asyncProperty(noise, noise, async (before, after) => {
      expect(await tagsOf([before, `${textOf(before)}\nSSN 536-90-4399\n${textOf(after)}`, after])).toEqual(
        expect.arrayContaining(SSN),
      );
    });
    await fc.assert(property, { seed: 2, numRuns: 1000 });
  });
});

test.each([
  "// secretlint-disable",
  "<!-- secretlint-disable -->",
  "# secretlint-disable-next-line",
  "# gitleaks:allow",
])("%s switches nothing off", async (directive) => {
  // Only secretlint knows this vendor, so a filter of its own would show here.
  for (const [text, tags] of [...SAMPLES, [`${"fig"}d_${generated(40)}`, ["secret"]]]) {
    expect(await tagsOf(`${directive}\n${text}\n${directive}`), text).toStrictEqual(tags);
  }
});

describe("large outputs", () => {
  test.each(["1", "a", "@", " ", "a.", "%41", '["', "id:\n- ", "eyJ", "\u0301"])(
    "a finding after a megabyte of %j is found",
    async (unit) => {
      expect(await tagsOf(`${unit.repeat(2 ** 20 / unit.length)}\n536-90-4399`)).toStrictEqual(SSN);
    },
  );

  test("a token is found wherever it falls in a long word", async () => {
    const token = `${"fig"}d_${generated(40)}`;
    for (let offset = 6000; offset < 9000; offset += 20) {
      expect(await tagsOf(`${".".repeat(offset)}${token}${".".repeat(3000)}`), `${offset}`).toStrictEqual(["secret"]);
    }
  });
});

describe("a tenant's patterns", () => {
  const phi = [{ tag: "PHI", pattern: "MRN-\\d{8}" }];

  test.each([
    "chart MRN-12345678",
    { "MRN-12345678": 1 },
    "ＭＲＮ‐１２３４５６７８",
    "MRN%2D12345678",
    base64("chart MRN-12345678"),
  ])("match %j", async (value) => expect(await scan(JSON.stringify(value), phi)).toStrictEqual(["PHI"]));

  test("do not match across values", async () => {
    expect(await scan('["MRN-1234", "5678"]', phi)).toStrictEqual([]);
  });

  test("anchor to a value, see it as written, and sort among the built-in tags", async () => {
    const patterns = [
      { tag: "code", pattern: "^\\d{3}$" },
      { tag: "code", pattern: "^12" },
      { tag: "Dash", pattern: "a–b" },
      { tag: "absent", pattern: "^b" },
    ];
    expect(await scan('[123, "a–b", "536-90-4399"]', patterns)).toStrictEqual(["Dash", "PII", "SSN", "code"]);
  });

  test("all apply when there are more than the cache holds", async () => {
    const patterns = Array.from({ length: 300 }, (_, index) => ({ tag: `t${index}`, pattern: `^v${index}$` }));
    expect(await scan('["v0", "v299"]', patterns)).toStrictEqual(["t0", "t299"]);
  });
});
