/** Implements each extractor that a condition's `as` can name. */

import { shellExtractor } from "../shell/extractors.ts";
import { globsIn, pathsMatching } from "../shell/globs.ts";
import type { Argument } from "./argument.ts";
import { isCredentialFile } from "./credentials.ts";
import { decodeReferences } from "./encodings.ts";
import type { Extracted, ExtractorName } from "./extractor-names.ts";
import { readingsOfPath } from "./file-path.ts";
import { linksIn } from "./links.ts";

/** `cwd` is the value of the call's `cwd` argument. */
type Extractor = (argument: Argument, cwd: string | undefined) => Extracted;

const JOINED_CHARS_MAX = 1024 * 1024;

function pathsOf({ texts, hasHiddenValues }: Argument, cwd: string | undefined): Extracted {
  const isTooLong = texts.length * (cwd?.length ?? 0) > JOINED_CHARS_MAX;
  const values = isTooLong ? [] : texts.flatMap((text) => readingsOfPath(text, cwd));
  return { key: "path", values, isUnreadable: isTooLong || hasHiddenValues };
}

export const EXTRACTORS: Readonly<Record<ExtractorName, Extractor>> = {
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
  shell_programs: shellExtractor("programs"),
  shell_network_programs: shellExtractor("networkPrograms"),
  shell_reads: shellExtractor("reads"),
  shell_credentials: shellExtractor("credentials"),
  shell_uploads: shellExtractor("uploads"),
  shell_writes: shellExtractor("writes"),
};
