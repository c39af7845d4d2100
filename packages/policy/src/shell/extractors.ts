/** Connects shell analysis to the policy language, as the `shell_*` values of a condition's `as`. */

import type { Argument } from "../arguments/argument.ts";
import type { Extracted } from "../arguments/extractor-names.ts";
import { analyseCommand, type ShellAnalysis } from "./analyse.ts";

/** A cache, so that a command is analysed once. An argument belongs to one call, and so has one `cwd`. */
const analyses = new WeakMap<Argument, readonly ShellAnalysis[]>();

/** Makes the function that gives one part of an argument's analysis. */
export function shellExtractor(part: keyof ShellAnalysis) {
  return (argument: Argument, cwd: string | undefined): Extracted => {
    const [command, ...others] = argument.leaves;
    const read = analyses.get(argument) ?? (command === undefined ? [] : [analyseCommand(String(command), cwd)]);
    analyses.set(argument, read);
    return {
      key: "path",
      values: read.flatMap((analysis) => analysis[part].values),
      // A list may be a program and its arguments, which cannot be parsed as a script.
      isUnreadable: others.length > 0 || read.some((analysis) => analysis[part].unreadable),
    };
  };
}
