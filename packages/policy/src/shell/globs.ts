/** Works out which credential files a glob could match. */

import { matchesGlob, parseGlob } from "../language/glob.ts";
import { type Found, SHELL_LIMITS } from "./results.ts";

/** Common names of credentials. The analysis cannot see the disk, so it tries each glob on these. */
const NAMES = [
  ...[".env", ".env.local", ".env.production", ".envrc", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials"],
  ...[".ssh", ".aws", ".azure", ".gnupg", ".kube", ".docker", ".claude", ".credentials.json", ".git"],
  ...["id_rsa", "id_ecdsa", "id_ed25519", "credentials", "credentials.json", "secrets", "secrets.json", "secrets.yaml"],
  ...["environ", ".dev.vars", ".vault-token"],
];
const EXTENSIONS = ["env", "pem", "key", "p12", "pfx", "tfvars", "tfstate"];
const NAME_CHARS_MAX = Math.max(...NAMES.map((name) => name.length));
const BRACKET = /\[[!^]?\]?(?:\[:\w+:\]|[^\]])*\]/g;
const LIST_CHARS_MAX = 4096;

/** A special glob for the hidden files that a search of a whole folder comes upon without aiming at them. */
export const ANY_HIDDEN = ".***";

export function isGlob(path: string): boolean {
  return /[*?[]/.test(path);
}

/** The path as written, and each well-known name that its wildcards could stand for. */
export function* pathsMatching(path: string): Generator<string> {
  yield path;
  if (!isGlob(path)) return;
  const steps = path.split("/");
  for (const [index, step] of steps.entries()) {
    for (const name of isGlob(step) ? namesMatching(step) : []) yield steps.with(index, name).join("/");
  }
}

function namesMatching(step: string): string[] {
  // A bracket is taken for any character, which spares reading the shell's classes and negations.
  const closedAt = step.lastIndexOf("]") + 1;
  const pattern = (step.slice(0, closedAt).replace(BRACKET, "?") + step.slice(closedAt)).replace(/\*+/g, "*");
  // `*` and `*.json` take whatever a folder contains, as `grep -r` does, and aim at no name in it.
  const names = /^\*(?:\.(?!e)[^.]+)?$/.test(pattern) ? [] : matching(pattern, NAMES);
  const dotAt = pattern.lastIndexOf(".");
  const ending = pattern.slice(dotAt + 1);
  const extensions = dotAt < 0 || ending === "*" ? [] : matching(ending, EXTENSIONS);
  return [...names, ...extensions.map((extension) => `${pattern.slice(0, dotAt)}.${extension}`)];
}

function matching(pattern: string, names: readonly string[]): string[] {
  // No two stars are neighbours, so a longer pattern needs more characters than any of the names has.
  if (pattern.length > 2 * NAME_CHARS_MAX + 1) return [];
  const glob = parseGlob(pattern);
  return names.filter((name) => matchesGlob(glob, [...name]));
}

/** The globs of lists such as `*.{ts,tsx}, .env`, with their braces spelled out. One that excludes files is left out. */
export function globsIn(lists: readonly string[]): Found {
  const text = lists.join(" ");
  const pending: string[] = text.slice(0, LIST_CHARS_MAX).match(/(?:\{[^{}\s]*\}|[^\s,])+/g) ?? [];
  const values: string[] = [];
  for (let steps = 0; steps < SHELL_LIMITS.alternativesMax; steps++) {
    const glob = pending.pop();
    if (glob === undefined) break;
    const [, start, choices, end] = /^(.*)\{([^{}]*)\}(.*)$/.exec(glob) ?? [];
    if (choices !== undefined) pending.push(...choices.split(",").map((choice) => `${start}${choice}${end}`));
    else if (!glob.startsWith("!")) values.push(glob.replace(/[\\{}]/g, ""));
  }
  return { values, unreadable: pending.length > 0 || text.length > LIST_CHARS_MAX };
}
