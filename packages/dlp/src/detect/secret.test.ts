import { expect, test } from "vitest";
import { expectMasked } from "../testing/masking.ts";
import { base64, generated, tagsOf } from "../testing/outputs.ts";

const key = generated(32);
const hex = Buffer.from(generated(20)).toString("hex");
const password = ["Summer", "2024", "!"].join("");
const uuid = "3f2b8c1e-7a41-4d19-8c55-90be2a6f17d3";
const jwt = [base64('{"alg":"HS256"}'), base64('{"sub":"12"}'), generated(43)].join(".");
const pem = (kind, body) => `-----BEGIN ${kind} KEY-----\n${body}`;
const awsKeyId = `${"AK"}IA${generated(16).toUpperCase()}`;
const signed = (claims) =>
  [base64('{"alg":"HS256"}'), Buffer.from(JSON.stringify(claims)).toString("base64url"), generated(43)].join(".");
const supabase = (role) => signed({ iss: "supabase", ref: "shop", role });
const url = (scheme, login) => `${scheme}://${login}@db.acme.com/prod`;

test.each([
  ["ghp", "_", 36],
  ["github", "_pat_", 82],
  ["glpat", "-", 20],
  ["npm", "_", 36],
  ["xoxb", "-2048-4096-", 24],
  ["shpat", "_", 32],
  ["sk", "_live_", 24],
  ["sk", "-ant-api03-", 95],
  ["sk", "-proj-", 48],
  ["AI", "za", 35],
  ["sb", "_secret_", 31],
  ["glagent", "-", 50],
  ["hvb", ".", 140],
  ["nfp", "_", 36],
  ["fo1", "_", 43],
  ["fm2", "_", 300],
  ["HRKU", "-AA", 58],
  ["rnd", "_", 28],
  ["pscale", "_pw_", 43],
  ["AVNS", "_", 19],
  ["Ab3dEf6hIj9kLm", ".atlasv1.", 67],
  ["sha256", "~", 43],
  ["abc8", "Q~", 34],
  ["AB", "SK", 128],
  ["CCI", "PAT_", 63],
  ["AK", "Cp", 69],
  ["jsrp", "_", 35],
  ["pcsk", "_", 70],
  ["tvly", "-dev-", 32],
  ["nvapi", "-", 64],
  ["re", "_Ab3dEf6h_", 24],
  ["sec", "ret_", 43],
  ["sk", ".eyJ", 80],
  ["phx", "_", 47],
  ["https://hooks.slack.com", "/triggers/T0A1B2C3/8419287839482/", 32],
  ["https://hooks.slack.com", "/workflows/T0A1B2C3/A0D4E5F6/841928783948222568/", 24],
  ["https://hooks.slack.com", "/services/T0A1B2C3/B0D4E5F6/", 24],
])("a token that starts %s%s is a secret, and its mask is not", async (vendor, rest, length) => {
  expect(await tagsOf(`use ${vendor}${rest}${generated(length)} here`)).toStrictEqual(["secret"]);
  await expectMasked(`use ${vendor}${rest}${generated(length)} here`, [generated(length)]);
  expect(await tagsOf(`use ${vendor}${rest}${"x".repeat(length)} here`)).toStrictEqual([]);
});

test.each(
  Object.entries({
    "split by an invisible character": `${"gh"}p_\u200b${generated(36)}`,
    "AWS key id": awsKeyId,
    "AWS secret": `aws_secret_access_key = ${generated(19)}/${generated(20, 1)}`,
    "private key, cut off": pem("OPENSSH PRIVATE", generated(64)),
    "encrypted key": pem("RSA PRIVATE", `Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n\n${generated(64)}`),
    "service account": JSON.stringify({ data: pem("PRIVATE", generated(64)) }),
    JWT: `got ${jwt}`,
    bearer: `curl -H "Authorization: Bearer ${key}"`,
    basic: { Authorization: `Basic ${base64(`ann:${password}`)}` },
    "token scheme": { authorization: `Token ${hex}` },
    "URL with no user": url("redis", `:${key}`),
    "URL with an escaped password": url("amqps", "app:k%40z9-Lm"),
    "URL with an at sign in its password": url("mysql", "app:k@z9-Lm"),
    "URL with a password of letters": url("mysql", "app:kRzwLmQe"),
    "Cyrillic letter in the label": `p\u0430ssword: ${password}`,
    "index in code": `os.environ["API_KEY"] = "${key}"`,
    "typed constant": `const apiKey: string = "${key}";`,
    "name and value in a call": `define('DB_PASSWORD', '${password}');`,
    Dockerfile: `ENV API_TOKEN ${key}`,
    netrc: `machine acme.com login ann password ${generated(14)}`,
    SQL: `CREATE USER ann IDENTIFIED BY '${password}';`,
    "connection string": `Server=db;User Id=sa;Password=${password};Encrypt=true`,
    "storage key": `AccountName=acme;AccountKey=${generated(86)}==;EndpointSuffix=core.windows.net`,
    "query string": `https://api.acme.com/v1?api_key=${key}&q=1`,
    "env file": `PORT=80\nPGPASSWORD=${password} # rotate\n`,
    "YAML block": `client_secret: >-\n  ${key}`,
    XML: `<password>${password}</password>`,
    "chosen password": { password },
    "password with symbols": { db_password: `${generated(5)}#(${generated(5, 1)}$` },
    passphrase: { password: ["correct", "horse", "battery", "staple", "91"].join("-") },
    "hex key": { apiKey: hex },
    "UUID as a key": { api_key: uuid },
    token: { token: key },
    "key variable": `STRIPE_KEY=${key}`,
    "key among credentials": { credentials: { key } },
    "name and value": { env: [{ name: "DB_PASSWORD", value: password }] },
    column: `user,password\nann,${password}`,
    sentence: `The password for the staging box is ${password}`,
    "command line": `mysql --password ${password}`,
    "Sourcegraph token": `${"sg"}p_${hex}`,
    "Pulumi token": `${"pu"}l-${hex}`,
    "Airtable token": `${"pa"}t${generated(14)}.${hex}${hex.slice(0, 24)}`,
    "Supabase service key": supabase("service_role"),
    "an account and its key": { credentials: `ann@acme.com:${key}` },
    "curl login": `curl -u ann:${password} acme.com`,
  }),
)("a secret: %s", async (_, value) => {
  expect(await tagsOf(value)).toStrictEqual(["secret"]);
  const chosen = [password, base64(`ann:${password}`), "z9-Lm", "kRzwLmQe", "correct", "staple"];
  await expectMasked(value, [generated(86), generated(20, 1), hex, uuid, jwt, awsKeyId, ...chosen]);
});

test.each(
  Object.entries({
    placeholders: { password: "********", api_key: "YOUR_API_KEY_HERE", secret: "<client-secret-2>", token: "" },
    counting: { api_key: "abcdef1234567890" },
    // biome-ignore lint/suspicious/noTemplateCurlyInString: a shell variable is the point.
    variables: { password: "${DB_PASSWORD_2}", secret: "{{ secrets.S3_KEY }}", pwd: "$PASSWORD1" },
    references: { secret: `arn:aws:secretsmanager:us-east-1:1:secret:db-${generated(6)}`, pwd: "/home/ann2/src" },
    names: { secret: "prod-db-credentials-v2", secretName: key, token_type: "Bearer", password: "required" },
    code: "password = hashSha256(input1);\napiKey: process.env.S3_API_KEY,\ntoken = getAuthorizationCode2",
    "paths in code": "redact: ['users[0].password', 'users[1].password']\nok(user.password, '[REDACTED]')",
    "test results": "PASS: addr2line\n--- PASS: TestParse10 (0.00s)",
    imports: "from keys import (\n    Ed25519PrivateKey,\n    Ed25519PublicKey,\n)\nprivate_key = Ed25519PrivateKey",
    pagination: { nextPageToken: key, NextToken: key, next_cursor: key, paging: { token: key }, sync_token: key },
    "pagination in text": `next_page_token: ${key}\nPass the page token ${key} to go on`,
    "a JWT as a cursor": { next_page_token: jwt },
    "ids and hashes": { key, sha: hex, token: uuid, client_id: key, etag: key, CACHE_KEY: key },
    "public key": pem("PUBLIC", generated(64)),
    "a header with no key": `if (text.startsWith("${pem("PRIVATE", "").trim()}")) return;`,
    "sample URLs": [url("postgres", "user:password"), url("mysql", "root:$PW"), url("ssh", "git")],
    "a port and an address": "http://localhost:8080?user=ann@acme.com",
    "keys of stored objects": `S3_KEY=uploads/2026/${hex}.png\nOBJECT_KEY=${hex}`,
    "a list of files": "man/login.1, man/chpasswd.8\nman/su.1, man/chage.1:",
    "SQL's words in prose": "The chip is identified by __mc68000__",
    masks: { password: "••••••••12", api_key: `••••${key}` },
    "a URL after -u": "send -u http://localhost:8080/logs",
    "AWS's sample key": `${"AK"}IAIOSFODNN7EXAMPLE`,
    "signed URL": `https://s3.example/a?X-Amz-Credential=${awsKeyId}%2F20260309&X-Amz-Security-Token=${key}`,
    "publishable key": { api_key: `pk_live_${key}` },
    badge: `![coverage](https://ci.example/badge.svg?token=${key})`,
    "keys for browsers": { apikey: supabase("anon"), api_key: `sb_publishable_${key}`, token: `phc_${key}` },
    "the JWT of most documents": signed({ sub: "1234567890", name: "John Doe", iat: 1 }),
    "names of files that start like a token": `cache-key-${hex.slice(0, 32)} key-${hex.slice(0, 32)}.png`,
    "a hash that ends like a label": `k8s.io/api h1:${generated(41)}Pw=\nk8s.io/api2024`,
    "minified code": "a={password:!0,range:!0,h1:!0};b={PASSWORD:()=>It,E2:()=>Lt};c.password=null,t.at(-1)",
    "a link after the word": "[OAuth 2.0 Token Revocation](https://www.rfc-editor.org/rfc/rfc7009.html#section-2)",
    "a regular expression": "password = (?<word>[-a-zA-Z0-9_]{1,256})",
    "a type's members": "  password: string;\n  guessesLog10: number;",
    "what grep finds": "src/a.py:12:  if not password:\nsrc/b.py:40:\nlogin.py:case 'password':\nlib/v2.py:pass",
    prose: "Reset your password before 2026-03-09. The token is case-insensitive. Bearer authentication works.",
  }),
)("not a secret: %s", async (_, value) => expect(await tagsOf(value)).toStrictEqual([]));

test("generated keys are found whatever their letters spell", async () => {
  for (let seed = 0; seed < 500; seed++) {
    expect(await tagsOf({ api_key: generated(24, seed) }), generated(24, seed)).toStrictEqual(["secret"]);
    expect(await tagsOf(`${"gh"}p_${generated(36, seed)}`), generated(36, seed)).toStrictEqual(["secret"]);
  }
});
