import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { PLACEHOLDER } from "../detect/placeholder.ts";
import { scan } from "../scan.ts";
import { BUILT_IN_TAGS, expectMasked, masked } from "../testing/masking.ts";
import { base64, generated, keyLines, LINE_PREFIXES, pem, tagsOf } from "../testing/outputs.ts";
import { maskFindings } from "./findings.ts";

const password = ["Summer", "2024", "!"].join("");
const token = `${"gh"}p_${generated(36)}`;
const mask = (json, tags = BUILT_IN_TAGS, patterns = []) => maskFindings(json, tags, patterns);

describe("what stays", () => {
  test("everything but the findings is kept byte for byte", async () => {
    const json = (ssn, secret) =>
      `{ "z":12345678901234567890123, "a":1.50e3,\n"a":"caf\\u00e9 \\/ ${secret}\\n", "ssn" : ${ssn}, "2":[ ] }`;
    expect(await mask(json("536904399", token))).toStrictEqual({
      json: json(`"${PLACEHOLDER}"`, PLACEHOLDER),
      counts: { PII: 1, SSN: 1, secret: 1 },
    });
  });

  test("only the listed tags go", async () => {
    const json = (secret) => `["536-90-4399","${secret}"]`;
    expect(await mask(json(token), ["secret", "credit_card"])).toStrictEqual({
      json: json(PLACEHOLDER),
      counts: { secret: 1 },
    });
    expect(await mask(json(token), [])).toStrictEqual({ json: json(token), counts: {} });
  });

  test("a number that the output explains is no finding", async () => {
    const kept = { order: "4111111111111111" };
    expect(await masked({ ...kept, card: "5555555555554444" })).toStrictEqual({ ...kept, card: PLACEHOLDER });
  });

  test.each([
    [(value) => `PORT=80\nDB_PASSWORD=${value}\n# rotate\nHOST=db`],
    [(value) => `PGPASSWORD=${value} ./migrate.sh`],
    [(value) => `PGPASSWORD=${value} /usr/bin/psql shop`],
    [(value) => `export PGPASSWORD=${value} && psql -h db`],
    [(value) => `PGPASSWORD=${value} psql -h db -U app`],
    [(value) => `Server=db;Password=${value};Encrypt=true`],
    [(value) => `https://acme.com/?password=${value}&page=2`],
    [(value) => `postgres://app:${value}@db.acme.com:5432/prod`],
    [(value) => `connect(user="ann", password="${value}", port=5432)`],
    [(value) => `echo "password=${value}" > out`],
    [(value) => `<password>${value}</password>`],
    [(value) => `The password is ${value}. Keep it.`],
    [(value) => `user,password,role\nann,${value},admin`],
    [(value) => `\x1b[34mpassword\x1b[0m: \x1b[32m${value}\x1b[0m\n`],
    [(value) => `     1\tdb:\n     2\t  password: ${value}\n     3\t  port: 5432`],
    [(value) => `q=a%26password%3D${value}%26next%3D1`],
    [(value) => `密码 password: ${value}\n完`],
  ])("the text around a password: %#", async (around) =>
    expect(await masked(around(password))).toBe(around(PLACEHOLDER)),
  );
});

describe("the whole value goes", () => {
  const long = generated(3000);

  test.each([
    [`${password} horse battery`, (value) => `db:\n  password: ${value}\n  port: 1`],
    [`${password} horse battery`, (value) => `DB_PASSWORD=${value}\nPORT=1`],
    [`${password} horse battery`, (value) => ({ password: value })],
    [`${password} horse battery`, (value) => `mysql --password '${value}' shop`],
    [`${password} (horse); battery`, (value) => `2026-03-09T10:00:00Z DB_PASSWORD=${value}`],
    [`${password} horse battery`, (value) => `Server=db;Password=${value};Encrypt=true`],
    [`${password} horse battery`, (value) => `curl -u 'ann:${value}' acme.com`],
    [`${password} horse battery`, (value) => `docker run -e "DB_PASSWORD=${value}" web`],
    [`${password} horse battery`, (value) => `<password>${value}</password>`],
    [`${password}\\ horse`, (value) => `sshpass -p ${value} ssh box`],
    [`${password}&quot; horse`, (value) => `<db password="${value}"/>`],
    [`${password} horse battery`, (value) => `password: |\n  ${value}\nport: 1`],
    [`${password}\\"more`, (value) => `password = "${value}"`],
    [`${password}''more`, (value) => `IDENTIFIED BY '${value}';`],
    [`${password};a=b'c\\d`, (value) => `DB_PASSWORD=${value}\nPORT=1`],
    [`${password}["more`, (value) => `DB_PASSWORD=${value}`],
    [`${password}\nmore`, (value) => `DB_PASSWORD="${value}"\nPORT=1`],
    [`${password}@b@c9`, (value) => `mysql://app:${value}@db/prod`],
    [`${generated(40)}\n  ${generated(40, 1)}`, (value) => `client_secret: >-\n  ${value}\nport: 1`],
    [long, (value) => `API_KEY=${value}\n`],
    [long, (value) => `api_key: "${value}"`],
    [long, (value) => `Authorization: Bearer ${value}\n`],
    [long, (value) => `The token is ${value} now`],
    [generated(20_000), (value) => ({ secret: value })],
    [`${"ya"}29.${long}.${long}`, (value) => `got ${value} back`],
    [`${"gh"}p_${long}`, (value) => `got ${value} back`],
    ["4111 1111 1111 1111 110", (value) => `Card ${value}.`],
  ])("case %#", async (value, around) => expect(await masked(around(value))).toStrictEqual(around(PLACEHOLDER)));

  test.each([" #horse", " # horse", "\t#horse", " /horse", " // horse", " ./", " | horse", " && horse"])(
    "an unquoted password that goes on with %j",
    async (rest) => {
      for (const line of [(value) => `DB_PASSWORD=${value}\nPORT=1`, (value) => `db:\n  password: ${value}\n  port: 1`])
        expect(await masked(line(password + rest))).toBe(line(PLACEHOLDER));
    },
  );

  test("a password before a comment goes from where it stands without the comment, too", async () => {
    expect(await masked([`DB_PASSWORD=${password} horse # old`, `try ${password} horse`])).toStrictEqual([
      `DB_PASSWORD=${PLACEHOLDER}`,
      `try ${PLACEHOLDER}`,
    ]);
  });

  test("from every other place where it stands, under any encoding", async () => {
    const output = (value, encoded, inBase64) => ({
      password: value,
      note: `try${value}first`,
      [value]: [`a%20${encoded}`, `see ${inBase64} too`],
    });
    const before = output(password, "Summer%32024%21", base64(`login ann ${password}`));
    expect(await mask(JSON.stringify(before))).toStrictEqual({
      json: JSON.stringify(output(PLACEHOLDER, PLACEHOLDER, PLACEHOLDER)),
      counts: { secret: 5 },
    });
  });

  test("a number in any grouping, but not inside a longer one", async () => {
    expect(await masked(["536-90-4399", 536904399, "536 904 399", "15369043991"])).toStrictEqual([
      PLACEHOLDER,
      PLACEHOLDER,
      PLACEHOLDER,
      "15369043991",
    ]);
  });

  test("a password that was found in base64 goes where it is plain, too", async () => {
    expect(await masked([`Authorization: Basic ${base64(`ann:${password}`)}`, password])).toStrictEqual([
      `Authorization: Basic ${PLACEHOLDER}`,
      PLACEHOLDER,
    ]);
  });

  test("an AWS key's secret half goes with its id", async () => {
    expect(await masked(`${"AK"}IA${generated(16).toUpperCase()} ${generated(40, 1)}`)).toBe(
      `${PLACEHOLDER} ${PLACEHOLDER}`,
    );
  });
});

describe("a private key", () => {
  const prefixed = (lines, prefix) => lines.map((line, index) => prefix(index + 8) + line).join("\n");

  test.each(Object.entries(LINE_PREFIXES))("loses each line and keeps each prefix: %s", async (_, prefix) => {
    for (let seed = 0; seed < 40; seed++) {
      const body = keyLines(seed);
      const file = (lines) => prefixed(["# deploy", ...pem(lines), "port: 22"], prefix);
      const { json, counts } = await mask(JSON.stringify(file(body)));
      expect(JSON.parse(json)).toBe(file(body.map(() => PLACEHOLDER)));
      expect(counts).toStrictEqual({ secret: 1 });
    }
  });

  test.each(
    Object.entries({
      "a list of lines": (lines) => lines.map((line) => `${line}\n`),
      "a log of JSON lines": (lines) => lines.map((log) => JSON.stringify({ log, stream: "stdout" })).join("\n"),
      "an env file": (lines) => `KEY="${lines.join("\\n")}"`,
      "one line": (lines) => lines.join(" "),
      "joined strings": (lines) => lines.map((line) => `  "${line}\\n" +`).join("\n"),
      "a service account": (lines) => JSON.stringify({ private_key: lines.join("\n") }),
      "cut off at its end": (lines) => lines.slice(0, 3).join("\n"),
      "cut off at its start": (lines) => lines.slice(2).join("\n"),
      "wrapped base64 in a diff": (lines) => base64(lines.join("\n")).replace(/.{1,76}/g, "+$&\n"),
      "wrapped base64 in a log": (lines) => base64(lines.join("\n")).replace(/.{1,76}/g, "[web] 12:00 $&\n"),
    }),
  )("goes whole from %s", async (_, write) => {
    for (let seed = 0; seed < 40; seed++) {
      const body = keyLines(seed);
      expect(await tagsOf(write(pem(body)))).toStrictEqual(["secret"]);
      await expectMasked(write(pem(body)), [...body, base64(pem(body).join("\n")).slice(60)], 8);
    }
  });
});

describe("literals inside strings", () => {
  test("stay well formed at any depth", async () => {
    const nested = (value, depth) => (depth === 0 ? value : nested({ text: JSON.stringify(value) }, depth - 1));
    for (let depth = 0; depth < 6; depth++) {
      expect(await masked(nested({ ssn: 536904399, n: 1 }, depth))).toStrictEqual(
        nested({ ssn: PLACEHOLDER, n: 1 }, depth),
      );
    }
  });

  test.each([
    ["{'ssn': 536904399, 'a': None}", `{'ssn': "${PLACEHOLDER}", 'a': None}`],
    ["[1, 4111111111111111]", `[1, "${PLACEHOLDER}"]`],
    ['got {"ssn":536904399} back', `got {"ssn":"${PLACEHOLDER}"} back`],
    ["%7B%22ssn%22%3A536904399%7D", `%7B%22ssn%22%3A%22${PLACEHOLDER}%22%7D`],
    ["{&quot;ssn&quot;:536904399}", `{&quot;ssn&quot;:&quot;${PLACEHOLDER}&quot;}`],
    ['body={\\"ssn\\":536904399}', `body={\\"ssn\\":\\"${PLACEHOLDER}\\"}`],
  ])("%s", async (before, after) => expect(await masked(before)).toBe(after));
});

describe("personal data", () => {
  test("a personal record loses its values, and another record keeps them", async () => {
    const others = [{ name: "Annual Report", email: "bob@acme.com" }];
    const output = (name, email, phone, salary) => [{ id: 7, name, email, phone, salary }, `ask ${name}`, ...others];
    expect(await masked(output("Ann", "ann@acme.com", "+1 415 555 2671", 91000), ["PII"])).toStrictEqual(
      output(PLACEHOLDER, PLACEHOLDER, PLACEHOLDER, PLACEHOLDER),
    );
  });

  test("an SSN is personal data", async () => {
    expect(await mask('"SSN 536-90-4399"', ["PII"])).toStrictEqual({
      json: `"SSN ${PLACEHOLDER}"`,
      counts: { PII: 1, SSN: 1 },
    });
  });

  test("in prose", async () => {
    const text = (name, address, email) => `${name} lives at ${address}. Write to ${email}.`;
    expect(await masked(text("Ann Lee", "12 Elm St. Apt 4, Reno", "ann@mail.acme.com"))).toBe(
      text(PLACEHOLDER, PLACEHOLDER, PLACEHOLDER),
    );
  });
});

describe("a tenant's patterns", () => {
  const phi = [{ tag: "PHI", pattern: "MRN-\\d{8}" }];

  test("every match goes, as written or decoded", async () => {
    const json = JSON.stringify(["a MRN-12345678 b xMRN-222222229", "ＭＲＮ‐３３３３３３３３!", "MRN%2D44444444"]);
    expect(await mask(json, ["PHI"], phi)).toStrictEqual({
      json: JSON.stringify([`a ${PLACEHOLDER} b x${PLACEHOLDER}9`, `${PLACEHOLDER}!`, PLACEHOLDER]),
      counts: { PHI: 4 },
    });
  });

  test("a match that spans a literal takes the scalars that it touches", async () => {
    const patterns = [{ tag: "dx", pattern: 'dx":\\d+' }];
    const { json } = await mask(JSON.stringify('{"dx":12,"a":3}'), ["dx"], patterns);
    expect(JSON.parse(JSON.parse(json))).toStrictEqual({ [PLACEHOLDER]: PLACEHOLDER, a: 3 });
  });

  test("the placeholder matches none, but what stands beside it does", async () => {
    const patterns = [{ tag: "pair", pattern: "[a-z]+:[a-z]+" }];
    expect(await scan(`"${PLACEHOLDER} ${PLACEHOLDER}"`, patterns)).toStrictEqual([]);
    expect(await scan(`"${PLACEHOLDER} a:b"`, patterns)).toStrictEqual(["pair"]);
  });

  test.each([
    ["\\d{4}$", "536-90-4399", PLACEHOLDER],
    ["ssn", "ssn: 536904399", `${PLACEHOLDER}: ${PLACEHOLDER}`],
  ])("masking %s hides no other finding while it can be read", async (pattern, before, after) => {
    const { json } = await mask(JSON.stringify(before), ["own"], [{ tag: "own", pattern }]);
    expect(JSON.parse(json)).toBe(after);
  });
});

describe("generated outputs", () => {
  const tail = fc.string({ unit: fc.constantFrom(..."abcXYZ019!#$%&*+,-./:;=?@^_~()[]{}|"), maxLength: 12 });
  const chosen = fc
    .tuple(fc.nat(), tail)
    .map(([seed, middle]) => `K${generated(7, seed)}7${middle}${generated(8, -seed - 1)}`);
  const statement = fc.oneof(
    fc.tuple(
      chosen,
      fc.constantFrom(
        (value) => `DB_PASSWORD=${value}`,
        (value) => `export DB_PASSWORD='${value}'`,
        (value) => `  password: ${value}`,
        (value) => `login(password="${value}")`,
        (value) => `mysql --password ${value} shop`,
        (value) => JSON.stringify({ password: value }),
      ),
    ),
    fc.tuple(
      fc.nat().map((seed) => `${"gh"}p_${generated(36, seed)}`),
      fc.constantFrom(
        (value) => `got ${value}.`,
        (value) => `${value.slice(0, 4)}\x1b[m\x1b[K${value.slice(4)}`,
      ),
    ),
  );
  const wrapper = fc.constantFrom(
    (text) => JSON.stringify({ body: text }),
    (text) => `INFO ${JSON.stringify([text, 1])} done`,
    (text) => text.replace(/^/gm, "web-1  | "),
    (text) => text.replace(/^/gm, "    12\t"),
    (text) => text.replace(/[^\w\s]/g, (char) => `&#${char.charCodeAt(0)};`),
    encodeURIComponent,
    base64,
  );

  test("an output that scans clean after masking holds no piece of a found value", async () => {
    let cleaned = 0;
    const property = fc.asyncProperty(
      fc.array(statement, { minLength: 1, maxLength: 4 }),
      fc.array(wrapper, { maxLength: 3 }),
      async (statements, wrappers) => {
        const wrap = (text) => wrappers.reduce((inner, outer) => outer(inner), text);
        const found = [];
        for (const [value, write] of statements)
          if ((await tagsOf(wrap(write(value)))).length > 0) found.push([value, write]);
        const output = found.map(([value, write]) => wrap(write(value)));
        const result = await masked(output);
        expect(await masked(output)).toStrictEqual(result);
        if (found.length === 0 || (await tagsOf(result)).length > 0) return;
        cleaned++;
        for (const [index, [value]] of found.entries()) {
          expect(result[index]).toContain(PLACEHOLDER);
          for (const piece of [value.slice(1, 8), value.slice(-8)]) expect(result[index]).not.toContain(piece);
        }
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 600 });
    expect(cleaned).toBeGreaterThan(500);
  });

  test("noise around a finding stays JSON, and does not save the finding", async () => {
    const noise = fc.string({ unit: fc.constantFrom(..."[]{}\"'\\%&<>:=,|\n a1\x1bé") });
    const property = fc.asyncProperty(noise, noise, async (before, after) => {
      await expectMasked([before, `${before} \nSSN 536-90-4399\n ${token} ${after}`], ["536-90-4399", token]);
    });
    await fc.assert(property, { seed: 2, numRuns: 600 });
  });

  test("twenty thousand distinct findings all go", async () => {
    const lines = Array.from({ length: 20_000 }, (_, seed) => `${"gh"}p_${generated(36, seed)}`);
    expect(await mask(JSON.stringify(lines.join("\n")))).toStrictEqual({
      json: JSON.stringify(lines.map(() => PLACEHOLDER).join("\n")),
      counts: { secret: 20_000 },
    });
  });
});
