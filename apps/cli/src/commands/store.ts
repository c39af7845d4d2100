/** `headgate store`: clears the labels of an item in a store. */

import type { Command } from "@commander-js/extra-typings";
import { anything, FLOW_CONTROL, request, segment } from "../api.ts";

export function addStore(program: Command): void {
  program
    .command("store")
    .description("manage the labels that follow written data")
    .command("clear")
    .description("drop the labels of one item or folder; this is audited")
    .argument("<store>", "its name under `stores` in the policy")
    .argument("<name>", "as the call that wrote it named it")
    .action(async (store, name) => {
      await request(anything, "POST", `${FLOW_CONTROL}/stores/${segment(store)}/clear`, { name });
      console.log("The labels are dropped. Those of the folders above it stay.");
    });
}
