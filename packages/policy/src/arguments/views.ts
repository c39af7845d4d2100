/**
 * The extractors that a condition's `as` can name. Each turns an argument into the links, hosts, file paths or parts of
 * a shell command that are in it.
 */

import { globsIn, pathsMatching } from "../shell/globs.ts";
import { shellView } from "../shell/views.ts";
import type { Argument } from "./argument.ts";
import { isCredentialFile } from "./credentials.ts";
import { decodeReferences } from "./disguises.ts";
import { readingsOfPath } from "./file-path.ts";
import { linksIn } from "./links.ts";

export type Viewed = { readonly key: string; readonly values: readonly string[]; readonly isUnreadable: boolean };

/** `cwd` is the value of the call's `cwd` argument. */
type View = (argument: Argument, cwd: string | undefined) => Viewed;

const JOINED_CHARS_MAX = 1024 * 1024;

export const VIEW_NAMES = [
  "links",
  "hosts",
  "paths",
  "credential_files",
  "credential_globs",
  "shell_programs",
  "shell_network_programs",
  "shell_reads",
  "shell_credentials",
  "shell_uploads",
  "shell_writes",
] as const;
export type ViewName = (typeof VIEW_NAMES)[number];

function pathsOf({ texts, hasHiddenValues }: Argument, cwd: string | undefined): Viewed {
  const isTooLong = texts.length * (cwd?.length ?? 0) > JOINED_CHARS_MAX;
  const values = isTooLong ? [] : texts.flatMap((text) => readingsOfPath(text, cwd));
  return { key: "path", values, isUnreadable: isTooLong || hasHiddenValues };
}

export const VIEWS: Readonly<Record<ViewName, View>> = {
  links: ({ texts, keys, hasHiddenValues }) => ({
    key: "url",
    values: [...new Set([...new Set([...texts, ...keys])].map(decodeReferences).flatMap(linksIn))],
    isUnreadable: hasHiddenValues,
  }),
  hosts: ({ destinations: { hosts, unreadable } }) => ({ key: "host", values: [...hosts], isUnreadable: unreadable }),
  paths: pathsOf,
  credential_files(argument, cwd) {
    const paths = pathsOf(argument, cwd);
    // A name may also follow a colon, as in git's `HEAD:.env`.
    const readings = paths.values.flatMap((path) => [path, path.slice(path.lastIndexOf(":") + 1)]);
    return { ...paths, values: [...new Set(readings)].filter(isCredentialFile) };
  },
  credential_globs({ texts, hasHiddenValues }) {
    const globs = globsIn(texts);
    const values = globs.values.flatMap((glob) => [...pathsMatching(glob)]).filter(isCredentialFile);
    return { key: "path", values, isUnreadable: globs.unreadable || hasHiddenValues };
  },
  shell_programs: shellView("programs"),
  shell_network_programs: shellView("networkPrograms"),
  shell_reads: shellView("reads"),
  shell_credentials: shellView("credentials"),
  shell_uploads: shellView("uploads"),
  shell_writes: shellView("writes"),
};
