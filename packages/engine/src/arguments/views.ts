import type { Argument } from "./argument.ts";
import { decodeReferences } from "./disguises.ts";
import { resolvePath } from "./file-path.ts";
import { linksIn } from "./links.ts";
import { shellView } from "./shell/views.ts";

/** `key` says how the domain operators are to read the values. */
export type Viewed = { readonly key: string; readonly values: readonly string[]; readonly isUnreadable: boolean };

/** `cwd` is the call's argument of that name. */
type View = (argument: Argument, cwd: string | undefined) => Viewed;

export const VIEW_NAMES = ["links", "hosts", "paths", "shell_programs", "shell_reads", "shell_writes"] as const;
export type ViewName = (typeof VIEW_NAMES)[number];

export const VIEWS: Readonly<Record<ViewName, View>> = {
  links: ({ texts }) => ({
    key: "url",
    values: [...new Set(texts.map(decodeReferences).flatMap(linksIn))],
    isUnreadable: false,
  }),
  hosts: ({ destinations: { hosts, unreadable } }) => ({ key: "host", values: [...hosts], isUnreadable: unreadable }),
  paths: ({ texts }, cwd) => ({
    key: "path",
    values: texts.map((text) => resolvePath(text, cwd)),
    isUnreadable: false,
  }),
  shell_programs: shellView("programs"),
  shell_reads: shellView("reads"),
  shell_writes: shellView("writes"),
};
