import type { Argument } from "./argument.ts";
import { decodeReferences } from "./disguises.ts";
import { readingsOfPath } from "./file-path.ts";
import { linksIn } from "./links.ts";
import { shellView } from "./shell/views.ts";

/** `key` says how the domain operators are to read the values. */
export type Viewed = { readonly key: string; readonly values: readonly string[]; readonly isUnreadable: boolean };

/** `cwd` is the call's argument of that name. */
type View = (argument: Argument, cwd: string | undefined) => Viewed;

const JOINED_CHARS_MAX = 1024 * 1024;

export const VIEW_NAMES = ["links", "hosts", "paths", "shell_programs", "shell_reads", "shell_writes"] as const;
export type ViewName = (typeof VIEW_NAMES)[number];

export const VIEWS: Readonly<Record<ViewName, View>> = {
  links: ({ texts, keys, hasHiddenValues }) => ({
    key: "url",
    values: [...new Set([...new Set([...texts, ...keys])].map(decodeReferences).flatMap(linksIn))],
    isUnreadable: hasHiddenValues,
  }),
  hosts: ({ destinations: { hosts, unreadable } }) => ({ key: "host", values: [...hosts], isUnreadable: unreadable }),
  paths({ texts, hasHiddenValues }, cwd) {
    const isTooLong = texts.length * (cwd?.length ?? 0) > JOINED_CHARS_MAX;
    const values = isTooLong ? [] : texts.flatMap((text) => readingsOfPath(text, cwd));
    return { key: "path", values, isUnreadable: isTooLong || hasHiddenValues };
  },
  shell_programs: shellView("programs"),
  shell_reads: shellView("reads"),
  shell_writes: shellView("writes"),
};
