/** Finds the hosts in a call's arguments, and checks each for tricks that could mislead an approver. */
import { distance } from "fastest-levenshtein";
// The trailing slash selects the npm package instead of Node's built-in module.
import punycode from "punycode/";
import { parse } from "tldts";

export const HOSTS_MAX = 2000;
const HOST_CHARS_MAX = 1024;

export type Host = {
  /** The name in ASCII, as a mail server or a browser would resolve it. */
  readonly name: string;
  /** The part of the name that somebody has registered, such as `example.com`. */
  readonly registeredDomain: string;
  /** How the name reads, if it has non-ASCII characters. */
  readonly readsAs: string | null;
  /** A domain in the policy that this host looks like but is not under. */
  readonly resembles: string | null;
  /** The text before an `@` in a URL, which a reader could mistake for the host. */
  readonly decoy: string | null;
  readonly isInPolicy: boolean;
};

/** One occurrence of a host in a text. A bare mention has no `@` and no scheme, so it may be a file name. */
type Mention = { readonly url: URL; readonly written: string; readonly isBare: boolean };

const WORD = /[^\t\n\r <>"'`,;()[\]{}]+/g;
const SCHEME = /[a-z][a-z0-9+.-]{0,15}:\/\//i;
const NOT_ASCII = /[^ -~]/;
const LOOKALIKES = { rn: "m", vv: "w", cl: "d", "0": "o", "1": "l", i: "l", "3": "e", "5": "s", "-": "" };

export function isSuspect({ readsAs, resembles, decoy }: Host): boolean {
  return readsAs !== null || resembles !== null || decoy !== null;
}

/** Parses a URL. An overlong host is skipped: DNS cannot resolve it, and converting it to ASCII could take minutes. */
function parseUrl(text: string): URL | null {
  const authority = /^[^:]*:[/\\\t\r\n]*([^/\\?#]*)/.exec(text)?.[1] ?? "";
  if (authority.length - authority.lastIndexOf("@") > HOST_CHARS_MAX) return null;
  const url = URL.canParse(text) ? new URL(text) : null;
  return url?.hostname ? url : null;
}

function parseMention(word: string, isWhole: boolean): Mention | null {
  const start = SCHEME.exec(word)?.index;
  if (start !== undefined) {
    // The URL parser converts a host to ASCII only for web schemes, so the scheme is replaced.
    const url = parseUrl(`http:${word.slice(word.indexOf("//", start))}`);
    return url && { url, written: word.slice(start).split(/[/?#]/)[2] ?? "", isBare: false };
  }
  const [authority = ""] = word.replace(/^\/\//, "").split(/[/?#]/, 1);
  const isAddress = authority.includes("@");
  const written = authority.slice(authority.lastIndexOf("@") + 1).replace(/[.:!]$/, "");
  const url = /[.。．]/.test(written) ? parseUrl(`http://${written}`) : null;
  // The parser would otherwise read the version in `react@18.2.0` as an IP address.
  if (!url || (parse(url.hostname).isIp && !written.startsWith(url.hostname))) return null;
  return { url, written, isBare: !isAddress && !(isWhole && authority !== word) && !written.startsWith("www.") };
}

function* findMentions(text: string): Generator<Mention> {
  if (!/[.。．:]/.test(text)) return;
  // A URL parser skips tabs and line breaks, so the whole value may lead to another host than its first line does.
  const whole = /^\s*https?:/i.test(text) && parseUrl(text);
  if (whole) yield { url: whole, written: "", isBare: false };
  for (const [word] of text.matchAll(WORD)) {
    const mention = /[.。．:]/.test(word) && parseMention(word, word === text);
    if (mention) yield mention;
  }
}

/** Reduces a domain label to a form that lookalike spellings share. */
function skeletonOf(label: string): string {
  const letters = label.normalize("NFKD").replace(/\p{M}/gu, "");
  return Object.entries(LOOKALIKES).reduce((text, [like, shape]) => text.replaceAll(like, shape), letters);
}

function isNear(label: string, known: string): boolean {
  if (skeletonOf(label) === skeletonOf(known)) return true;
  if (known.length < 4 || Math.abs(label.length - known.length) > 2) return false;
  const edits = distance(label, known);
  const isShuffled = [...label].sort().join("") === [...known].sort().join("");
  return edits <= (known.length >= 8 || isShuffled ? 2 : 1);
}

const partsOf = (name: string) => parse(name, { allowPrivateDomains: true, extractHostname: false });
const ownLabelOf = (name: string): string => punycode.toUnicode(partsOf(name).domainWithoutSuffix ?? name);

type PolicyDomain = { readonly domain: string; readonly label: string };

function inspectHost({ url, written }: Mention, name: string, policy: readonly PolicyDomain[]): Host {
  const isInPolicy = policy.some(({ domain }) => name === domain || name.endsWith(`.${domain}`));
  const [label, unicode] = [ownLabelOf(name), punycode.toUnicode(name)];
  const words = unicode.split(/[.-]/);
  const like = !isInPolicy && policy.find((known) => words.includes(known.label) || isNear(label, known.label));
  const isForeign = unicode !== name && !isInPolicy;
  return {
    name,
    registeredDomain: partsOf(name).domain ?? name,
    readsAs: isForeign ? unicode : unicode === name && NOT_ASCII.test(written) ? written : null,
    resembles: like ? like.domain : null,
    decoy: url.username || null,
    isInPolicy,
  };
}

/** Lists the hosts in the texts, suspicious ones first. `isComplete` is false if there were more than HOSTS_MAX. */
export function findHosts(texts: Iterable<string>, policyDomains: readonly string[]) {
  const policy = policyDomains.map((domain) => ({ domain, label: ownLabelOf(domain) }));
  const [hosts, seen] = [new Map<string, Host>(), new Set<string>()];
  const found = (isComplete: boolean) => ({
    hosts: [...hosts.values()].sort((a, b) => Number(isSuspect(b)) - Number(isSuspect(a))),
    isComplete,
  });
  for (const text of texts) {
    for (const mention of findMentions(text)) {
      const { url, written, isBare } = mention;
      const name = url.hostname.replace(/\.$/, "");
      const { isIcann, isPrivate } = partsOf(name);
      const isUnderPolicy = () => policy.some(({ domain }) => domain.endsWith(name.slice(name.lastIndexOf("."))));
      const mentionKey = `${url.username}@${name} ${written} ${isBare}`;
      if (seen.has(mentionKey) || (isBare && !isIcann && !isPrivate && !isUnderPolicy())) continue;
      if (seen.add(mentionKey).size > HOSTS_MAX) return found(false);
      const host = inspectHost(mention, name, policy);
      if (isSuspect(host) || (!isBare && !hosts.has(name))) hosts.set(name, host);
    }
  }
  return found(true);
}
