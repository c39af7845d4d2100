/** Helpers that make up tool outputs for tests. */

import { createHash } from "node:crypto";
import { scan } from "../scan.ts";

export const tagsOf = (value: unknown) => scan(JSON.stringify(value), []);
export const base64 = (text: string) => Buffer.from(text).toString("base64");

/** The same random-looking letters and digits for the same seed, so that no file holds a credential. */
export function generated(length: number, seed = 0): string {
  const bytes = createHash("shake256", { outputLength: length * 2 })
    .update(`${seed}`)
    .digest("base64");
  return bytes.replace(/\W/g, "").slice(0, length);
}

/** The body of an invented key, whose last line has any length that base64 allows. */
export function keyLines(seed: number): string[] {
  const bytes = createHash("shake256", { outputLength: 200 + seed }).update(`key ${seed}`);
  return bytes.digest("base64").match(/.{1,64}/g) ?? [];
}

export const pem = (body: readonly string[], kind = "RSA PRIVATE KEY") => [
  `-----BEGIN ${kind}-----`,
  ...body,
  `-----END ${kind}-----`,
];

/** What programs print before each line of a file, given the line's number. */
export const LINE_PREFIXES: Record<string, (line: number) => string> = {
  none: () => "",
  "cat -n": (line) => `${`${line}`.padStart(6)}\t`,
  "an agent's reader": (line) => `${`${line}`.padStart(6)}→`,
  bat: (line) => `\x1b[38;5;238m${`${line}`.padStart(4)}\x1b[0m \x1b[38;5;238m│\x1b[0m `,
  "grep -n": (line) => `${line}:`,
  "grep -rn -A": (line) => `/home/ann/projects/WebSite/deploy/production/keys/site.pem-${line}-`,
  "grep --color": (line) => `\x1b[35m\x1b[Kid\x1b[m\x1b[K\x1b[36m\x1b[K:\x1b[m\x1b[K\x1b[32m\x1b[K${line}\x1b[m\x1b[K:`,
  "a diff's added lines": () => "+",
  "a diff's removed lines": () => "-",
  "plain diff": () => "< ",
  "git blame": (line) => `^1f2e3d4 (Ann Lee 2026-03-09 10:00:00 +0000 ${`${line}`.padStart(2)}) `,
  "docker compose": () => "web-1  | ",
  "docker build": (line) => `#7 0.${100 + line} `,
  "a CI log": (line) => `build\tRun deploy\t2026-03-09T10:00:${10 + line}.${line * 7919}Z `,
  syslog: (line) => `Mar  9 10:00:${10 + line} box deploy[4021]: `,
  "a comment": () => "// ",
};
