/** Finds the web links in free text, for `as: links` and for tracing where a link came from. */

import { canonicalHost, isIpAddress, isKnownDomain } from "./host.ts";
import { MARK, possibleLinks, UNSPACED_LETTER, withoutFollowingWords } from "./prose.ts";

/** A web link. `rest` is its port, path, query and fragment, as written. */
export type Link = { readonly host: string; readonly rest: string };

const SCHEME = String.raw`(?:(?:https?|wss?|ftp):[/\\]*(?![/\\])|[a-z][a-z0-9+-]{0,31}:\/\/|(?<![\w:/])\/\/(?=[^\s/]*@))`;
/**
 * A link in Slack's or Markdown's brackets, or else up to the next space, since a tail that is cut off could hide data.
 */
const WITH_SCHEME = new RegExp(
  String.raw`<(${SCHEME}[^\s|<>]*)|\]\((${SCHEME}[^\s()]*)\)|(?<![a-z0-9+])(${SCHEME}[^\s<>"]*)`,
  "gi",
);
const NAME = /[\p{L}\p{N}_.-]+/gu;
const TAIL = /(?::\d+)?(?:[/?#][^\s<>"]*)?/y;
const PATH_START_CHARS = ":65535/x".length;
const PARTS = /^(https?:\/\/)?(\[[^\]]*\]|[^\s/?#@:\\]+)((?::\d+)?(?:[/?#][^\s\\]*)?)$/i;

/** Top-level domains that in text far more often end a file's name or a property's. */
const AMBIGUOUS_ENDINGS = new Set(
  `ac am app as at build cc click data date email group host id in info is java link map md mk ml mov name new next now
   open page pl pm post properties ps py read rs run save search sh show so store style target tf to top zip`.split(
    /\s+/,
  ),
);

const CLOSER = new RegExp(String.raw`[.,;:!?'"\x60*)\]}>]|${MARK}`, "u");
/** The most closing marks that are removed from a link's end. A longer run of punctuation could encode data. */
const CLOSERS_MAX = 8;
const NEXT_LINK = new RegExp(`(?<=${MARK}|${UNSPACED_LETTER})(?=https?://)`, "u");
const UNSPACED_WORDS = new RegExp(`${UNSPACED_LETTER}+`, "u");
/** The start of an attribute, a Markdown target or a definition, in which the link runs up to the delimiter. */
const MARKUP_BEFORE = /(?:=\s*["']?|\]\(\s*|\]:\s*|url\(\s*["']?|<|":\s*")$/i;
const MARKUP_CHARS_MAX = 16;

/**
 * A prefix that marks a link which follows another with no space between. The first link's host may receive both, so
 * the second is harmless only if it was copied. Being under a trusted domain is not enough.
 */
export const JOINED_LINK = "…";

/** Removes the quotes, brackets and punctuation at the end of a text. */
export function withoutClosers(text: string): string {
  let end = text.length;
  while (end > 0 && CLOSER.test(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}

/** Removes the punctuation after a link, but keeps a parenthesis that closes one inside the link. */
function withoutSentenceEnd(link: string): string {
  const bare = withoutClosers(link);
  if (link.length - bare.length > CLOSERS_MAX) return link;
  return link[bare.length] === ")" && bare.lastIndexOf("(") > bare.lastIndexOf(")") ? `${bare})` : bare;
}

/** Whether a name is more likely a file or a property than a host, as `notes.md` and `user.name` are. */
export function isAmbiguousName(name: string): boolean {
  return !/^www\.|\/\//i.test(name) && AMBIGUOUS_ENDINGS.has(name.slice(name.lastIndexOf(".") + 1).toLowerCase());
}

/** Parses a word as a web link. The result is undefined unless it is all one link, on whose host all parsers agree. */
export function parseLink(word: string): Link | undefined {
  if (!word.includes(".") && !word.includes("//")) return undefined;
  const [, scheme, name, rest = ""] = PARTS.exec(word) ?? [];
  const host = name === undefined ? undefined : canonicalHost(name);
  if (host === undefined) return undefined;
  const isHost = scheme !== undefined || (isIpAddress(host) ? host === name : isKnownDomain(host));
  return isHost ? { host, rest } : undefined;
}

/** A link with all the text that may belong to it. `end` says how its end is marked. */
type Candidate = { readonly written: string; readonly end: "brackets" | "markup" | "sentence" };

function candidatesIn(text: string): Candidate[] {
  const found: Candidate[] = [];
  const wholeLength = text.trim().length;
  function add(written: string, within: string, index: number): void {
    const before = within.slice(Math.max(0, index - MARKUP_CHARS_MAX), index).replace(/\/\/$/, "");
    // A value that is one link and nothing else is likely to be fetched as it stands.
    const isAlone = written.length >= wholeLength - "//".length && before.trim() === "";
    found.push({ written, end: isAlone || MARKUP_BEFORE.test(before) ? "markup" : "sentence" });
  }
  const rest = text.replace(
    WITH_SCHEME,
    (_all, inAngles: string | undefined, inParentheses: string | undefined, plain = "", index = 0) => {
      const enclosed = inAngles ?? inParentheses;
      if (enclosed === undefined) add(plain, text, index);
      else found.push({ written: enclosed, end: "brackets" });
      return " ";
    },
  );
  let linkEnd = 0;
  for (const { 0: written, index } of rest.includes(".") ? rest.matchAll(NAME) : []) {
    const end = index + written.length;
    if (index < linkEnd || !written.includes(".")) continue;
    const name = withoutClosers(written.replace(/^[._-]+/, ""));
    if (rest[index - 1] === "@" || rest[end] === "@") continue;
    if (parseLink(name) === undefined) {
      for (const inner of namesBetweenWords(name)) found.push({ written: inner, end: "brackets" });
      continue;
    }
    const isInPath = rest[index - 1] === "/" && rest[index - 2] !== "/";
    const hasPath = /^(?::\d{1,5})?[/?]\S/.test(rest.slice(end, end + PATH_START_CHARS));
    if (((isInPath && !/^www\./i.test(name)) || isAmbiguousName(name)) && !hasPath) continue;
    TAIL.lastIndex = end;
    const tail = TAIL.exec(rest)?.[0] ?? "";
    add(name + tail, rest, index);
    linkEnd = end + tail.length;
  }
  return found;
}

/** Finds the hosts in a run such as `詳細はexample.comです`, which as a whole is not a host. */
function namesBetweenWords(run: string): string[] {
  const names = run.split(UNSPACED_WORDS).map((name) => withoutClosers(name.replace(/^[._-]+/, "")));
  return names.length < 2 ? [] : names.filter((name) => parseLink(name) !== undefined && !isAmbiguousName(name));
}

function linksOf({ written, end }: Candidate): string[] {
  if (end === "brackets") return [written];
  if (end === "markup") return [withoutSentenceEnd(written)];
  const parts = written.split(NEXT_LINK);
  const links = parts.map((part, at) => withoutFollowingWords(part) ?? (at === parts.length - 1 ? part : undefined));
  if (!links.every((link) => link !== undefined)) return [withoutSentenceEnd(written)];
  return links.map((link, at) => (at > 0 ? JOINED_LINK : "") + withoutSentenceEnd(link));
}

function isMoreThanScheme(link: string): boolean {
  return !/^[a-z0-9+-]*:[/\\]*$|^[a-z0-9+-]*$/i.test(link);
}

/** Lists the links in a text that is about to be sent. If a link's end is uncertain, the longer reading is taken. */
export function linksIn(text: string): string[] {
  return candidatesIn(text).flatMap(linksOf).filter(isMoreThanScheme);
}

/** Lists every link that the writer of a text may have meant, with each possible end. */
export function possibleLinksIn(text: string): string[] {
  const readings = candidatesIn(text).flatMap(({ written, end }) =>
    end === "brackets" ? [written] : [written, ...possibleLinks(written)].map(withoutSentenceEnd),
  );
  return [...new Set(readings)].filter(isMoreThanScheme);
}
