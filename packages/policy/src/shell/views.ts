import type { Argument } from "../arguments/argument.ts";
import type { Viewed } from "../arguments/views.ts";
import { readShell, type ShellReading } from "./reading.ts";

/** An argument belongs to one call, and so has one `cwd`. */
const readings = new WeakMap<Argument, readonly ShellReading[]>();

export function shellView(part: keyof ShellReading) {
  return (argument: Argument, cwd: string | undefined): Viewed => {
    const [command, ...others] = argument.leaves;
    const read = readings.get(argument) ?? (command === undefined ? [] : [readShell(String(command), cwd)]);
    readings.set(argument, read);
    return {
      key: "path",
      values: read.flatMap((reading) => reading[part].values),
      // A list may be a program and its arguments, which is no script.
      isUnreadable: others.length > 0 || read.some((reading) => reading[part].unreadable),
    };
  };
}
