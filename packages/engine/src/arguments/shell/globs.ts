import { matchesGlob, parseGlob } from "../../policy/glob.ts";

/** No disk can be seen from here, so a glob is tried on the names under which credentials are commonly kept. */
const NAMES = [
  ...[".env", ".env.local", ".env.production", ".envrc", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials"],
  ...[".ssh", ".aws", ".azure", ".gnupg", ".kube", ".docker", ".claude", ".credentials.json", ".git"],
  ...["id_rsa", "id_ecdsa", "id_ed25519", "credentials", "credentials.json", "secrets", "secrets.json", "secrets.yaml"],
  "environ",
];
const EXTENSIONS = ["env", "pem", "key", "p12", "pfx", "tfvars", "tfstate"];
const NAME_CHARS_MAX = 255;

export function isGlob(path: string): boolean {
  return /[*?[]/.test(path);
}

/** The path as written, and each well-known name that its wildcards could stand for. */
export function* pathsMatching(path: string): Generator<string> {
  yield path;
  if (!isGlob(path)) return;
  const steps = path.split("/");
  for (const [index, step] of steps.entries()) {
    for (const name of namesMatching(step)) yield steps.with(index, name).join("/");
  }
}

function namesMatching(step: string): string[] {
  // `*` and `*.json` take whatever a folder holds, as `grep -r` does, and aim at no name in it.
  if (!isGlob(step) || /^\*+$/.test(step)) return [];
  if (step.length > NAME_CHARS_MAX) return NAMES;
  const names = /^\*\.\w+$/.test(step) ? [] : NAMES.filter(matcherOf(step));
  const dotAt = step.lastIndexOf(".");
  const ending = step.slice(dotAt + 1);
  const extensions = dotAt < 0 || ending === "*" ? [] : EXTENSIONS.filter(matcherOf(ending));
  return [...names, ...extensions.map((extension) => `${step.slice(0, dotAt)}.${extension}`)];
}

/** A bracket is taken for any character, which spares reading the shell's classes and negations. */
function matcherOf(pattern: string): (name: string) => boolean {
  const glob = parseGlob(pattern.replace(/\[[!^]?\]?(?:\[:\w+:\]|[^\]])*\]/g, "?"));
  return (name) => matchesGlob(glob, [...name]);
}
