import { domainToASCII } from "node:url";
import { parse } from "tldts";

/** Where a value may send data. Hosts are in the form that `canonicalHost` gives. */
export class Destinations {
  readonly hosts = new Set<string>();
  /** Shaped like a host but under no known top-level domain, as `x@self.weight` is. They count only if listed. */
  readonly unlikelyHosts = new Set<string>();
  /** An address or a URL was there, but where it leads cannot be told. */
  unreadable = false;

  add(host: string | undefined): void {
    if (host === undefined) this.unreadable = true;
    else this.hosts.add(host);
  }
}

/** DNS allows 253. The slack is for characters that IDNA drops; the bound keeps punycode, which is quadratic, cheap. */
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

/** One spelling for each host: lower-case, punycode, no final dot, IP addresses as WHATWG prints them. */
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

/** Reserved for examples or common on private networks, so absent from the public suffix list. */
const PRIVATE_TOP_LEVELS = new Set(
  "corp example home internal intranet invalid lan local localdomain localhost private test tld".split(" "),
);

/** Whether a canonical name has two labels or more and ends in a top-level domain that exists. */
export function isKnownDomain(host: string): boolean {
  const topLevel = host.slice(host.lastIndexOf(".") + 1);
  if (topLevel === host) return false;
  // Asked under two labels, since the list has some top-level domains only as `*.ck` or `co.za`.
  const options = { extractHostname: false, validateHostname: false, detectIp: false };
  return PRIVATE_TOP_LEVELS.has(topLevel) || parse(`a.co.${topLevel}`, options).isIcann === true;
}

/** A listed domain covers its subdomains. An entry that is no host, such as `*.acme.com`, covers nothing. */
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
