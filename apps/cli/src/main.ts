#!/usr/bin/env node
/** The `headgate` command. Each subcommand is in commands/, or in apps/server if it runs or checks a server. */

import { Command } from "@commander-js/extra-typings";
import { hasCode } from "@headgate/common/errors";
import { printableLines, printFailure } from "@headgate/common/terminal";
import { addDoctor, addKeyring, addRepair, addServe } from "@headgate/server";
import manifest from "../../../package.json" with { type: "json" };
import { addAgents } from "./commands/agents.ts";
import { addApprovals } from "./commands/approvals.ts";
import { addAudit } from "./commands/audit.ts";
import { addDemo } from "./commands/demo.ts";
import { addExport } from "./commands/export.ts";
import { addHooks } from "./commands/hooks.ts";
import { addInit } from "./commands/init.ts";
import { addKeys } from "./commands/keys.ts";
import { addMandates } from "./commands/mandates.ts";
import { addMcp } from "./commands/mcp.ts";
import { addPolicy } from "./commands/policy.ts";
import { addReplay } from "./commands/replay.ts";
import { addRun } from "./commands/run.ts";
import { addSelftest } from "./commands/selftest.ts";
import { addSession } from "./commands/session.ts";
import { addShadow } from "./commands/shadow.ts";
import { addSimulate } from "./commands/simulate.ts";
import { addSinks } from "./commands/sinks.ts";
import { addStore } from "./commands/store.ts";
import { addTenants } from "./commands/tenants.ts";
import { addUpstreams } from "./commands/upstreams.ts";

const program = new Command("headgate")
  .description(manifest.description)
  .version(manifest.version)
  .enablePositionalOptions()
  .configureOutput({ outputError: (text, write) => write(printableLines(text)) })
  .showHelpAfterError("Add --help to see how the command is used.")
  .addHelpText("after", "\nCommands find their server by HEADGATE_URL (http://127.0.0.1:8787) and HEADGATE_KEY.");

addServe(program, manifest.version);
addDoctor(program, manifest.version);
addRepair(program, manifest.version);
for (const add of [
  addDemo,
  addSelftest,
  addInit,
  addPolicy,
  addSimulate,
  addReplay,
  addShadow,
  addExport,
  addSession,
  addStore,
  addApprovals,
  addAudit,
  addSinks,
  addUpstreams,
  addMcp,
  addHooks,
  addMandates,
  addRun,
  addAgents,
  addKeys,
  addTenants,
  addKeyring,
])
  add(program);

// A reader such as `head` may go away, and that must not stop a server or a clean-up.
process.stdout.on("error", (error) => {
  if (!hasCode(error, "EPIPE")) throw error;
});

program.parseAsync().catch((error) => {
  printFailure(error);
  process.exit(1);
});
