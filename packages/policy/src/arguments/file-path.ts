/** Normalises file paths from their text alone, without looking at a file system. */

const ABSOLUTE = /^(?:[/~]|[a-z]:\/)/i;
const ON_WINDOWS = /^(?:[a-z]:|\\\\)/i;

/** Resolves `.` and `..` with a stack, because Node's own function takes quadratic time on a long run of `..`. */
function normalised(path: string): string {
  const isRooted = path.startsWith("/");
  const kept: string[] = [];
  for (const segment of path.split("/")) {
    if (segment === "" || segment === ".") continue;
    if (segment === ".." && kept.length > 0 && kept.at(-1) !== "..") kept.pop();
    else if (segment !== ".." || !isRooted) kept.push(segment);
  }
  return isRooted ? `/${kept.join("/")}` : kept.join("/") || ".";
}

function bare(written: string): string {
  return written.trim().replace(/^file:\/\/(?=\/)/i, "");
}

/** Gives a path's canonical spelling. A relative path starts from `directory`. */
export function resolvePath(written: string, directory: string | undefined): string {
  const path = bare(written).replaceAll("\\", "/");
  return normalised(directory && !ABSOLUTE.test(path) ? `${directory.replaceAll("\\", "/")}/${path}` : path);
}

/**
 * Lists each file that a tool may take the path for. A tool may ignore the directory, or read `\` as part of a name.
 */
export function readingsOfPath(written: string, directory: string | undefined): string[] {
  const literal = written.includes("\\") && !ON_WINDOWS.test(bare(written)) ? [normalised(bare(written))] : [];
  return [...new Set([resolvePath(written, directory), resolvePath(written, undefined), ...literal])];
}
