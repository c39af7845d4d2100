/** `headgate shadow`: tries a policy on live calls without enforcing it. */

import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "@commander-js/extra-typings";
import { printJson, printLines, printNote } from "@headgate/common/terminal";
import { reportSchema } from "@headgate/replay";
import { z } from "zod";
import { FLOW_CONTROL, request } from "../api.ts";
import { printWarnings, readPolicyFile } from "../policy-file.ts";
import { showReport } from "../report/show-report.ts";
import { wholeNumber } from "../whole-number.ts";
import * as option from "./history-options.ts";

const SHADOW = `${FLOW_CONTROL}/shadow`;
const RETRY_MS = 1000;
const Shadow = z.object({ id: z.number(), policy: z.unknown(), caught_up: z.boolean(), report: reportSchema });

export function addShadow(program: Command): void {
  const shadow = program.command("shadow").description("try a policy on live calls, without letting it answer any");

  shadow
    .command("set")
    .description("start a shadow, in place of any other")
    .argument("<file>", "JSON or YAML; - reads standard input")
    .addOption(option.enforce())
    .action(async (file, { enforce }) => {
      const body = { policy: await readPolicyFile(file), enforce };
      const { id } = await request(z.object({ id: z.number() }), "PUT", SHADOW, body);
      console.log(`Shadow ${id} is tried on every call from now on. To see how it does: headgate shadow report`);
    });

  shadow
    .command("get")
    .description("print the shadow policy")
    .action(async () => printJson((await request(Shadow, "GET", SHADOW)).policy));

  shadow
    .command("report")
    .description("show what the shadow would have changed since it was set")
    .addOption(option.json())
    .addOption(option.html())
    .addOption(option.failOn())
    .action(async (options) => {
      const { id, report } = await caughtUp();
      const named = { shadow_id: id, ...report };
      await showReport(named, options, `Shadow policy ${id}`);
    });

  shadow
    .command("promote")
    .description("save the shadow as the policy, in one step")
    .argument("[id]", "refuse if the shadow is no longer this one", wholeNumber("A shadow's id"))
    .option("--force", "even if the policy has changed since the shadow was set")
    .action(async (id, { force }) => {
      const Saved = z.object({ version: z.number(), note: z.string(), warnings: z.array(z.string()) });
      const { version, note, warnings } = await request(Saved, "POST", `${SHADOW}/promote`, { id, force });
      printWarnings(warnings);
      printLines([`Version ${version}. ${note}`]);
    });

  shadow
    .command("delete")
    .description("remove the shadow")
    .action(async () => {
      const { deleted } = await request(z.object({ deleted: z.boolean() }), "DELETE", SHADOW);
      console.log(deleted ? "The shadow is removed." : "There was no shadow.");
    });
}

/** Waits until the shadow has seen every call. A gate on only some of them could pass where the whole would fail. */
async function caughtUp(): Promise<z.infer<typeof Shadow>> {
  let found = await request(Shadow, "GET", SHADOW);
  const { id } = found;
  if (!found.caught_up) printNote("The shadow is catching up with the log...");
  while (!found.caught_up) {
    await sleep(RETRY_MS);
    found = await request(Shadow, "GET", SHADOW);
    if (found.id !== id) throw new Error(`shadow ${id} was replaced by ${found.id} before its report was ready`);
  }
  return found;
}
