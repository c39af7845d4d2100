/** `headgate selftest`: has a server check that it blocks what it should. */

import type { Command } from "@commander-js/extra-typings";
import { printLines } from "@headgate/common/terminal";
import { z } from "zod";
import { exchange, FLOW_CONTROL, readTarget } from "../api.ts";

const Result = z.object({ checks: z.array(z.object({ claim: z.string(), failure: z.string().nullable() })) });

export function addSelftest(program: Command): void {
  program
    .command("selftest")
    .description("check blocking and approvals on a running server, without touching the tenant's policy")
    .option("--base-url <url>", "the server, in place of HEADGATE_URL")
    .option("--api-key <key>", "an admin key, in place of HEADGATE_KEY")
    .action(async (flags) => {
      const { checks } = (await exchange(readTarget(flags), Result, "POST", `${FLOW_CONTROL}/selftest`)).answer;
      const failed = checks.filter(({ failure }) => failure !== null).length;
      printLines([
        ...checks.map(({ claim, failure }) => (failure === null ? `PASS  ${claim}` : `FAIL  ${claim}: ${failure}`)),
        `${checks.length - failed} passed, ${failed} failed`,
      ]);
      if (failed > 0) process.exitCode = 1;
    });
}
