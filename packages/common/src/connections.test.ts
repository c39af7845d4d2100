/** These call the check by itself, with a stand-in for DNS. No socket is opened. */
import { expect, test } from "vitest";
import { guardedLookup } from "./connections.ts";

const url = new URL("https://siem.example:8088");
const REFUSED =
  "siem.example leads to a link-local or cloud metadata address, which the server's HEADGATE_ALLOWED_HOSTS does not name";

function lookUp(patterns, addresses, all = true) {
  const entries = addresses.map((address) => ({ address, family: address.includes(":") ? 6 : 4 }));
  const resolver = (_name, _options, done) => (all ? done(null, entries) : done(null, addresses[0], entries[0].family));
  return new Promise((resolve) =>
    guardedLookup(patterns, url, resolver)(url.hostname, { all }, (error, found) => resolve(error?.message ?? found)),
  );
}

test.for(["169.254.169.254", "fe80::1%eth0", "::ffff:169.254.169.254", "fd00:ec2::254"])(
  "a name that resolves to %s is refused, even if the name is allowed or has other addresses",
  async (address) => {
    expect(await lookUp(["*"], [address], false)).toBe(REFUSED);
    expect(await lookUp(["siem.example"], ["192.0.2.1", address])).toBe(REFUSED);
  },
);

test("other addresses pass, and so does one that the operator names", async () => {
  expect(await lookUp(["*"], ["192.0.2.1"])).toStrictEqual([{ address: "192.0.2.1", family: 4 }]);
  expect(await lookUp(["*", "169.254.1.2:8088"], ["169.254.1.2"], false)).toBe("169.254.1.2");
  expect(await lookUp(["*", "169.254.1.2:443"], ["169.254.1.2"], false)).toBe(REFUSED);
});

test("an address in the URL itself is refused before any socket could be made", () => {
  expect(() => guardedLookup(["*"], new URL("tcp://169.254.1.2:514"))).toThrow("169.254.1.2 leads to a link-local");
});

test("a failure to resolve is passed on", async () => {
  const failure = new Error("ENOTFOUND");
  const lookup = guardedLookup(["*"], url, (_name, _options, done) => done(failure));
  expect(await new Promise((resolve) => lookup(url.hostname, {}, resolve))).toBe(failure);
});
