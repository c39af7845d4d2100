/** Host names: their canonical spelling, and tests against the public suffix list and a policy's domains. */

import { domainToASCII } from "node:url";
import { parse } from "tldts";

/** Where a value may send data. Hosts are in the form that `canonicalHost` gives. */
export class Destinations {
  readonly hosts = new Set<string>();
  /** Names under no known top-level domain, as in `x@self.weight`. They count only if a condition lists them. */
  readonly unlikelyHosts = new Set<string>();
  /** True if there is an address or a URL whose host cannot be determined. */
  unreadable = false;

  add(host: string | undefined): void {
    if (host === undefined) this.unreadable = true;
    else this.hosts.add(host);
  }
}

/** DNS allows 253, and the rest is for characters that IDNA drops. The limit bounds punycode, which is quadratic. */
export const HOST_CHARS_MAX = 300;

const PLAIN_NAME = /^(?:[a-z0-9_-]+\.)*[a-z][a-z0-9_-]*$/;
const LABELS = /^(?:[a-z0-9_-]+\.)*[a-z0-9_-]+$/;
const IPV4 = /^\d+\.\d+\.\d+\.\d+$/;

function canonicalIpv6(address: string): string | undefined {
  if (!/^[0-9a-f:.]+$/.test(address)) return undefined;
  const host = domainToASCII(`[${address}]`);
  const [, high, low] = /^\[::ffff:([0-9a-f]+):([0-9a-f]+)\]$/.exec(host) ?? [];
  return (high && low ? domainToASCII(`0x${high}${low.padStart(4, "0")}`) : host) || undefined;
}

/**
 * Gives a host's canonical spelling: lower case, punycode, no final dot, and IP addresses as WHATWG prints them. The
 * result is undefined if the text is not a host.
 */
export function canonicalHost(written: string): string | undefined {
  if (written.length > HOST_CHARS_MAX) return undefined;
  const lower = written.toLowerCase();
  if (PLAIN_NAME.test(lower)) return lower;
  const unbracketed = /^\[(?:ipv6:)?(.*)\]$/.exec(lower)?.[1];
  if (lower.includes(":")) return canonicalIpv6(unbracketed ?? lower);
  if (unbracketed !== undefined) return IPV4.test(unbracketed) ? canonicalHost(unbracketed) : undefined;
  // domainToASCII stops at a delimiter or skips it, where we must refuse.
  if (/[/\\?#%\t\r\n]/.test(written)) return undefined;
  const host = domainToASCII(written).replace(/\.$/, "");
  // Some parsers read 010 as eight and others as ten.
  if (IPV4.test(host) && /(?:^|\.)0\d/.test(lower)) return undefined;
  return LABELS.test(host) ? host : undefined;
}

export function isIpAddress(host: string): boolean {
  return host.startsWith("[") || IPV4.test(host);
}

/** Top-level domains that the public suffix list lacks, because they are reserved for examples or used privately. */
const PRIVATE_TOP_LEVELS = new Set(
  "corp example home internal intranet invalid lan local localdomain localhost private test tld".split(" "),
);

/** Whether a canonical name has two labels or more and ends in a top-level domain that exists. */
export function isKnownDomain(host: string): boolean {
  const topLevel = host.slice(host.lastIndexOf(".") + 1);
  if (topLevel === host) return false;
  // The lookup has two labels in front, since the list has some top-level domains only as `*.ck` or `co.za`.
  const options = { extractHostname: false, validateHostname: false, detectIp: false };
  return PRIVATE_TOP_LEVELS.has(topLevel) || parse(`a.co.${topLevel}`, options).isIcann === true;
}

/**
 * Builds a test for hosts in these domains or their subdomains. An invalid entry, such as `*.acme.com`, matches none.
 */
export function compileDomainList(domains: readonly string[]): (host: string) => boolean {
  const listed = new Set(domains.map(canonicalHost));
  return (host) => {
    let labelAt = 0;
    do {
      if (listed.has(host.slice(labelAt))) return true;
      labelAt = host.indexOf(".", labelAt) + 1;
    } while (labelAt > 0);
    return false;
  };
}
