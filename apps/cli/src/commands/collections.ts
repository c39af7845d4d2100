/** The `list` and `remove` subcommands, which are alike for agents, keys, mandates, sinks and upstreams. */

import type { Command } from "@commander-js/extra-typings";
import { printJson, printLines } from "@headgate/common/terminal";
import type { z } from "zod";
import { anything, request, segment } from "../api.ts";

/** Adds `list`, which gets the path and hands the answer to `print`, or with `--json` prints it whole. */
export function addList<T>(
  parent: Command,
  about: string,
  path: string,
  shape: z.ZodType<T>,
  print: (answer: T) => void,
): void {
  parent
    .command("list")
    .description(about)
    .option("--json", "print the server's answer")
    .action(async ({ json }) => (json ? printJson : print)(await request(shape, "GET", path)));
}

/** Adds `remove`, which deletes one item under the path. */
export function addRemove(parent: Command, about: string, path: string, argument: "<id>" | "<route>"): void {
  parent
    .command("remove")
    .description(about)
    .argument(argument)
    .action(async (id) => {
      await request(anything, "DELETE", `${path}/${segment(id)}`);
      printLines([`Removed ${id}.`]);
    });
}
