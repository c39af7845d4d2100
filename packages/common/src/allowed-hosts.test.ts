import { expect, test } from "vitest";
import { isAllowedHost } from "./allowed-hosts.ts";

test.for([
  ["login.example", "https://LOGIN.example:8443/keys", true],
  ["login.example", "https://login.example.rival.example", false],
  ["login.example", "https://login.example@rival.example", false],
  ["login.example:443", "https://login.example", true],
  ["login.example:443", "http://login.example", false],
  ["*.acme.example", "https://a.b.acme.example", true],
  ["*.acme.example", "https://acme.example", false],
  ["*.acme.example", "https://notacme.example", false],
  ["*", "https://rival.example", true],
])("whether %s allows %s: %s", ([pattern, url, isAllowed]) => {
  expect(isAllowedHost([pattern], new URL(url))).toBe(isAllowed);
});

// These only compare text. Nothing is looked up, and nothing connects.
test.for([
  "http://169.254.169.254/latest",
  "http://169.254.0.1.",
  "http://2852039166",
  "http://0251.0376.43518",
  "tcp://0xA9FEA9FE:514",
  "tcp://169.254.43518:514",
  "http://[fe80::1]",
  "http://[FEBF::1]",
  "http://[::ffff:169.254.169.254]",
  "http://[::169.254.169.254]",
  "http://[64:ff9b::a9fe:a9fe]",
  "http://[2002:a9fe:a9fe::1]",
  "http://[fd00:ec2::254]",
  "http://100.100.100.200",
  "http://168.63.129.16",
  "http://Metadata.Google.Internal.",
])("no wildcard allows %s", (url) => {
  expect(isAllowedHost(["*", "*.internal", "*.254"], new URL(url))).toBe(false);
});

test.for([
  ["169.254.1.2", "http://169.254.1.2:9200", true],
  ["169.254.1.2:9200", "http://169.254.1.2:9200", true],
  ["169.254.1.2:9200", "http://169.254.1.2", false],
  ["169.254.1.2", "http://169.254.169.254", false],
  ["[fe80::1]", "http://[fe80:0::1]", true],
  ["*", "http://169.255.0.1", true],
  ["*", "http://10.0.0.1", true],
  ["*", "http://[::1]", true],
])("whether %s allows the address in %s: %s", ([pattern, url, isAllowed]) => {
  expect(isAllowedHost([pattern], new URL(url))).toBe(isAllowed);
});
