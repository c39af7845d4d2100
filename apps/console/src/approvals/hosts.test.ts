import { expect, test } from "vitest";
import { findHosts, HOSTS_MAX, isSuspect } from "./hosts.ts";

const POLICY = ["acme.com", "globex.co.uk"];
const hostsOf = (...texts: string[]) => findHosts(texts, POLICY).hosts;

test("hosts are found in addresses, links and prose, each once", () => {
  const texts = [
    "Ann <ann@Mail.ACME.com>, bob@initech.org",
    "See [this](https://docs.initech.org/a), or www.example.net.",
  ];
  const hosts = hostsOf(...texts, "bob@initech.org");
  expect(hosts.map(({ name, registeredDomain, isInPolicy }) => [name, registeredDomain, isInPolicy])).toStrictEqual([
    ["mail.acme.com", "acme.com", true],
    ["initech.org", "initech.org", false],
    ["docs.initech.org", "initech.org", false],
    ["www.example.net", "example.net", false],
  ]);
  expect(hosts.filter(isSuspect)).toStrictEqual([]);
});

test("file names and versions are no hosts", () => {
  expect(
    hostsOf("contract.pdf", "README.md", "Update react@18.2.0 in src/main.ts at 10:30, e.g. today."),
  ).toStrictEqual([]);
});

test.each([
  ["a@acrne.com", "acme.com"],
  ["a@acme.co", "acme.com"],
  ["a@amce.com", "acme.com"],
  ["a@acme-billing.com", "acme.com"],
  ["https://acme.com.files.net/x", "acme.com"],
  ["g1obex.co.uk", "globex.co.uk"],
  ["a@аcme.com", "acme.com"],
])("%s looks like %s", (text, resembles) => {
  expect(hostsOf(text)).toMatchObject([{ resembles, isInPolicy: false }]);
});

test("a host in other letters is shown both ways, however it was written", () => {
  const host = { name: "xn--pypal-4ve.com", readsAs: "pаypal.com" };
  expect([hostsOf("a@pаypal.com"), hostsOf("https://xn--pypal-4ve.com")]).toMatchObject([[host], [host]]);
});

test("a link leads where a browser would go, and suspects come first", () => {
  expect(hostsOf("a@initech.org", "https://acme.com@files.net/")).toMatchObject([
    { name: "files.net", decoy: "acme.com" },
    { name: "initech.org" },
  ]);
  expect(hostsOf("https://acme.com\n.files.net/")[0].name).toBe("acme.com.files.net");
});

test("a host too long to exist is passed over", () => {
  expect(hostsOf(`http://${"éa".repeat(200_000)}.com`, "a@initech.org")).toMatchObject([{ name: "initech.org" }]);
});

test("past the limit it says that it stopped", () => {
  const addresses = (length: number) => Array.from({ length }, (_, index) => `a@host${index}.org`);
  const complete = [HOSTS_MAX, HOSTS_MAX + 1].map((count) => findHosts(addresses(count), POLICY).isComplete);
  expect(complete).toStrictEqual([true, false]);
});
