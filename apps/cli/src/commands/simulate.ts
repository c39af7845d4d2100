/** `headgate simulate`: asks what the policy would say of a call after some reads. */

import { type Command, InvalidArgumentError } from "@commander-js/extra-typings";
import { messageOf } from "@headgate/common/errors";
import { printJson, printLines, printNote } from "@headgate/common/terminal";
import { z } from "zod";
import { commaList, FLOW_CONTROL, request } from "../api.ts";
import { readPolicyFile } from "../policy-file.ts";

type Read = { readonly tool_name: string; readonly tags: readonly string[] };

const Simulation = z.looseObject({
  destination: z.looseObject({ apps: z.array(z.string()), exposure: z.string() }),
  decision: z.looseObject({ action: z.string(), message: z.string(), lineage: z.array(z.string()) }),
  recorded_sources: z.array(z.looseObject({ tool: z.string() })),
  result: z.looseObject({ action: z.string() }).nullable(),
  note: z.string(),
});

export function simulate(scenario: object): Promise<z.infer<typeof Simulation>> {
  return request(Simulation, "POST", `${FLOW_CONTROL}/simulate`, scenario);
}

export function addSimulate(program: Command): void {
  program
    .command("simulate")
    .description("judge an imagined call, touching no session")
    .argument("<tool>")
    .option("--params <json>", "the call's arguments, as a JSON object", parseJson)
    .option("--route <route>", "the call's MCP route")
    .option("--read <tool[=tag,tag]>", "something that the session has read; may be repeated", addRead)
    .option("--prompt <text>", "what the user asked for")
    .option("--policy <file>", "judge by this file, not by the saved policy")
    .option("--json", "print the server's answer")
    .addHelpText(
      "after",
      `\nExample:\n  headgate simulate github_create_repo --params '{"private": false}' --read drive_read_file`,
    )
    .action(async (tool_name, { params, route, read = [], prompt, policy, json }) => {
      const given = policy === undefined ? undefined : await readPolicyFile(policy);
      const answer = await simulate({ tool_name, tool_params: params, route, sources: read, prompt, policy: given });
      if (json) printJson(answer);
      else printSimulation(answer, read);
    });
}

function printSimulation(answer: z.infer<typeof Simulation>, reads: readonly Read[]): void {
  const { destination, decision, recorded_sources, result, note } = answer;
  const where = `${destination.apps.join(", ") || "no app"}, ${destination.exposure} destination`;
  const reasons = [decision.message, ...new Set(decision.lineage)].filter(Boolean).map((line) => `  ${line}`);
  printLines([`${decision.action} (${where})`, ...reasons]);
  // A misspelt tool would otherwise pass for a safe flow.
  for (const { tool_name } of reads.filter((read) => !recorded_sources.some(({ tool }) => tool === read.tool_name))) {
    printNote(`The policy gives a read by ${tool_name} no classification, so no rule counts it.`);
  }
  if (result?.action === "log") printNote("The policy is in monitor mode: a real call would be reported, and allowed.");
  printNote(note);
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}

function addRead(text: string, earlier: readonly Read[] | undefined): readonly Read[] {
  const [tool_name = "", ...rest] = text.split("=");
  const tags = commaList(rest.join("=")).filter(Boolean);
  return [...(earlier ?? []), { tool_name, tags }];
}
