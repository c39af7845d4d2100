import { expect, test } from "vitest";
import { addressesOf, sinkSettings } from "./settings.ts";

const signingSecret = (bytes) => `whsec_${Buffer.alloc(bytes, 251).toString("base64")}`;

const sentinel = {
  type: "sentinel",
  url: "https://rule.ingest.example",
  rule_id: `dcr-${"0a".repeat(16)}`,
  entra_tenant_id: "corp.example",
  client_id: "client",
  client_secret: "secret",
};
const cluster = { type: "opensearch", url: "https://search.example:9200" };
const syslog = { type: "syslog", url: "tls://logs.example:6514" };
const webhook = { type: "webhook", url: "https://hooks.example/in?key=1", secret: signingSecret(32) };

const faultsIn = (settings) => sinkSettings.safeParse(settings).error?.issues.map(({ path }) => path.join()) ?? [];

test.each([
  sentinel,
  cluster,
  { ...cluster, username: "ann@corp.example", password: "p:w" },
  syslog,
  { ...syslog, url: "tcp://[::1]:514" },
  { ...webhook, secret: signingSecret(24) },
  { ...webhook, secret: signingSecret(64) },
])("%j is sound", (settings) => {
  expect(faultsIn(settings)).toStrictEqual([]);
});

test.each([
  ["url", "http://rule.ingest.example", sentinel],
  ["rule_id", "my-rule", sentinel],
  ["entra_tenant_id", "..", sentinel],
  ["audience", "https://graph.microsoft.com", sentinel],
  ["client_secret", "line\nbreak", sentinel],
  ["index", "Headgate", cluster],
  ["index", "..", cluster],
  ["index", "_all", cluster],
  ["username", "a:b", { ...cluster, password: "p" }],
  ["password", "alone", cluster],
  ["api_key", "both", { ...cluster, username: "ann", password: "p" }],
  ["url", "https://ann:p@search.example", cluster],
  ["url", "tls://logs.example", syslog],
  ["url", "tls://logs.example:6514/path", syslog],
  ["url", "udp://logs.example:514", syslog],
  ["ca", "/etc/ssl/ca.pem", syslog],
  ["ca", "-----BEGIN CERTIFICATE-----\nAA\n-----END CERTIFICATE-----\n-----BEGIN PRIVATE KEY-----", syslog],
  ["url", "not a URL", webhook],
  ["secret", "a plain password of some length, even", webhook],
  ["secret", signingSecret(23), webhook],
  ["secret", signingSecret(65), webhook],
])("%s may not be %j", (field, value, settings) => {
  expect(faultsIn({ ...settings, [field]: value })).toStrictEqual([field]);
});

test("Sentinel's authority is a place that it connects to, and its audience is not", () => {
  expect(addressesOf(sinkSettings.parse(sentinel)).map(([field, { host }]) => [field, host])).toStrictEqual([
    ["url", "rule.ingest.example"],
    ["authority_url", "login.microsoftonline.com"],
  ]);
});
