import { posix } from "node:path";

const ABSOLUTE = /^(?:[/~]|[a-z]:\/)/i;

/** One spelling for each path, as far as its text shows. `directory` is what a relative one starts from. */
export function resolvePath(written: string, directory: string | undefined): string {
  const path = written
    .trim()
    .replace(/^file:\/\/(?=\/)/i, "")
    .replaceAll("\\", "/");
  const whole = directory && !ABSOLUTE.test(path) ? `${directory.replaceAll("\\", "/")}/${path}` : path;
  return posix.normalize(whole).replace(/(?<=.)\/$/, "");
}
