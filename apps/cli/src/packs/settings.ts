/**
 * A pack's settings, such as the company's private repositories: how their values are checked and written into a
 * policy.
 */
import { posix } from "node:path";
import { domainToASCII } from "node:url";
import { describeTypo, describeValue } from "@headgate/policy";
import { z } from "zod";
import { fields } from "../stories/steps.ts";

const KINDS = ["words", "domains", "repositories", "folders", "projects"] as const;

export const settingSchema = fields({
  about: z.string(),
  kind: z.enum(KINDS).default("words"),
  default: z.array(z.string()).default([]),
});

export type Setting = z.output<typeof settingSchema>;

type Condition = { readonly param: string } & ({ readonly equals: string } | { readonly in: readonly string[] });

/**
 * What replaces a setting's `$name`. An entry or exception is written once for each substitution, so with none it is
 * left out.
 */
export type Substitution = string | readonly string[] | readonly Condition[];

const SUBSTITUTIONS: Record<Setting["kind"], (values: readonly string[]) => Substitution[]> = {
  words: (words) => [words.map((word) => checkedWord(word, SEVERAL_WORDS))],
  domains: (domains) => [domains.map(checkedDomain)],
  repositories: conditionsByOwner,
  folders: (folders) => [`(?i)(${folders.map(folderPattern).join("|")})(/|$)`],
  projects: (keys) => [`(?i)^(${keys.map(checkedProject).join("|")})(-\\d+)?$`],
};

export function substitutionsOf(kind: Setting["kind"], values: readonly string[]): Substitution[] {
  return values.length === 0 ? [] : SUBSTITUTIONS[kind]([...new Set(values)]);
}

/**
 * Matches several values that were typed as one. A command or a folder may have spaces in it, but ids and channels do
 * not.
 */
const SEVERAL_WORDS = /;|, |^[A-Z\d]+( [A-Z\d]+)+$|\S +#|^[\da-f-]{32,36} /;
const SEVERAL_FOLDERS = /;|, |[ ,]([/~]|[a-z]:[/\\])|..:\//i;

function checkedWord(word: string, several: RegExp): string {
  const typo = describeTypo(word, "value");
  if (typo) throw new Error(typo);
  if (/^[“”‘’]/.test(word)) throw new Error(`${describeValue(word)} has curly quotes: type straight ones`);
  if (!several.test(word)) return word;
  throw new Error(`${describeValue(word)} is read as one value. Put commas between values, or in a file write a list`);
}

function checkedDomain(domain: string): string {
  if (!/[/?#\\]/.test(domain) && /^[a-z\d-]+(\.[a-z\d-]+)+$/.test(domainToASCII(domain))) return domain;
  throw new Error(`'${domain}' is not a domain. Write it as in acme.com, which also covers its subdomains`);
}

function checkedProject(key: string): string {
  if (/^[a-z]\w*$/i.test(key)) return key;
  throw new Error(`'${key}' is not a project's key, such as SUP for the issue SUP-12`);
}

function conditionsByOwner(repositories: readonly string[]): Condition[][] {
  const owners = new Map<string, string[]>();
  for (const repository of repositories) {
    const [, owner, name] = /^([\w-]+)\/([\w.-]+|\*)$/.exec(repository.toLowerCase()) ?? [];
    if (!owner || !name) throw new Error(`'${repository}' is not a repository. Write acme/site, or acme/* for all`);
    owners.set(owner, [...(owners.get(owner) ?? []), name]);
  }
  return [...owners].map(([owner, names]) => [
    { param: "owner", equals: owner },
    ...(names.includes("*") ? [] : [{ param: "repo", in: names }]),
  ]);
}

/** The pattern for a folder. An absolute path matches from the root, and a relative one matches anywhere. */
function folderPattern(folder: string): string {
  checkedWord(folder, SEVERAL_FOLDERS);
  const path = posix.normalize(folder.replaceAll("\\", "/"));
  if (/^(~|\.\.?(\/|$))|\*/.test(path)) {
    throw new Error(`'${folder}' is not a folder's whole path, such as /srv/site, or its name, such as Downloads`);
  }
  const start = /^(\/|[a-z]:)/i.test(path) ? "^" : "(^|/)";
  return start + path.replace(/\/$/, "").replace(/[$()+.?[\]^{|}]/g, "\\$&");
}
