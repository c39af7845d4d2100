import { canonicalHost, isIpAddress, isKnownDomain } from "./host.ts";

/** A web link. `rest` is its port, path, query and fragment, as written. */
export type Link = { readonly host: string; readonly rest: string };

const SCHEME = String.raw`(?:(?:https?|wss?|ftp):[/\\]*(?![/\\])|[a-z][a-z0-9+-]{0,31}:\/\/|(?<![\w:/])\/\/(?=[^\s/]*@))`;
/** In Slack's brackets, in Markdown's, or up to the next space. A link cut short could hide data in its tail. */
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

const CLOSERS = `.,;:!?'"\`*)]}>。、，”’」`;

export function withoutClosers(text: string): string {
  let end = text.length;
  while (end > 0 && CLOSERS.includes(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}

/** A link keeps the bracket that closes one of its own. */
function withoutSentenceEnd(link: string): string {
  const bare = withoutClosers(link);
  return link[bare.length] === ")" && bare.lastIndexOf("(") > bare.lastIndexOf(")") ? `${bare})` : bare;
}

/** Such as `notes.md` or `user.name`. */
export function isAmbiguousName(name: string): boolean {
  return !/^www\.|\/\//i.test(name) && AMBIGUOUS_ENDINGS.has(name.slice(name.lastIndexOf(".") + 1).toLowerCase());
}

/** Undefined unless the whole word is a web link on whose host all parsers agree. */
export function parseLink(word: string): Link | undefined {
  if (!word.includes(".") && !word.includes("//")) return undefined;
  const [, scheme, name, rest = ""] = PARTS.exec(word) ?? [];
  const host = name === undefined ? undefined : canonicalHost(name);
  if (host === undefined) return undefined;
  const isHost = scheme !== undefined || (isIpAddress(host) ? host === name : isKnownDomain(host));
  return isHost ? { host, rest } : undefined;
}

/** The links in a text, as written. */
export function linksIn(text: string): string[] {
  const links: string[] = [];
  const rest = text.replace(WITH_SCHEME, (_all, inAngles?: string, inParentheses?: string, plain = "") => {
    const link = inAngles ?? inParentheses ?? withoutSentenceEnd(plain);
    if (!/^[a-z0-9+-]*:[/\\]*$|^[a-z0-9+-]*$/i.test(link)) links.push(link);
    return " ";
  });
  let linkEnd = 0;
  for (const { 0: written, index } of rest.includes(".") ? rest.matchAll(NAME) : []) {
    const end = index + written.length;
    if (index < linkEnd || !written.includes(".") || rest[index - 1] === "@" || rest[end] === "@") continue;
    const name = withoutClosers(written.replace(/^[._-]+/, ""));
    if (parseLink(name) === undefined) continue;
    const isInPath = rest[index - 1] === "/" && rest[index - 2] !== "/";
    const hasPath = /^(?::\d{1,5})?[/?]\S/.test(rest.slice(end, end + PATH_START_CHARS));
    if (((isInPath && !/^www\./i.test(name)) || isAmbiguousName(name)) && !hasPath) continue;
    TAIL.lastIndex = end;
    const tail = TAIL.exec(rest)?.[0] ?? "";
    links.push(withoutSentenceEnd(name + tail));
    linkEnd = end + tail.length;
  }
  return links;
}
