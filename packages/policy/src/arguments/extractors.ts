/** Implements each extractor that a condition's `as` can name. */

import { globsIn, pathsMatching } from "../shell/globs.ts";
import { shellView } from "../shell/views.ts";
import type { Argument } from "./argument.ts";
import { isCredentialFile } from "./credentials.ts";
import { decodeReferences } from "./encodings.ts";
import { readingsOfPath } from "./file-path.ts";
import { linksIn } from "./links.ts";
import type { Viewed, ViewName } from "./views.ts";

/** `cwd` is the value of the call's `cwd` argument. */
type Extractor = (argument: Argument, cwd: string | undefined) => Viewed;

const JOINED_CHARS_MAX = 1024 * 1024;

function pathsOf({ texts, hasHiddenValues }: Argument, cwd: string | undefined): Viewed {
  const isTooLong = texts.length * (cwd?.length ?? 0) > JOINED_CHARS_MAX;
  const values = isTooLong ? [] : texts.flatMap((text) => readingsOfPath(text, cwd));
  return { key: "path", values, isUnreadable: isTooLong || hasHiddenValues };
}

export const EXTRACTORS: Readonly<Record<ViewName, Extractor>> = {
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
