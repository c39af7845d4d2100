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
