import { type Command, InvalidArgumentError } from "@commander-js/extra-typings";
import { z } from "zod";
import { FLOW_CONTROL, request } from "../api.ts";
import { messageOf } from "../failure.ts";
import { readPolicyFile } from "../policy-file.ts";
import { printable, printJson } from "../print.ts";

type Read = { readonly tool_name: string; readonly tags: readonly string[] };

const Simulation = z.looseObject({
  destination: z.looseObject({ apps: z.array(z.string()), exposure: z.string() }),
  decision: z.looseObject({ action: z.string(), message: z.string(), lineage: z.array(z.string()) }),
});

export function simulate(scenario: object): Promise<z.infer<typeof Simulation>> {
  return request(Simulation, "POST", `${FLOW_CONTROL}/simulate`, scenario);
}

export function addSimulate(program: Command): void {
  const noReads: readonly Read[] = [];
  program
    .command("simulate")
    .description("judge an imagined call, touching no session")
    .argument("<tool>")
    .option("--params <json>", "the call's arguments", parseJson)
    .option("--route <route>", "the call's MCP route")
    .option("--read <tool[=tag,tag]>", "something that the session has read; may be repeated", addRead, noReads)
    .option("--policy <file>", "judge by this file, not by the saved policy")
    .option("--json", "print the server's answer")
    .addHelpText(
      "after",
      `\nExample:\n  headgate simulate github_create_repo --params '{"private": false}' --read drive_read_file`,
    )
    .action(async (tool_name, { params, route, read, policy, json }) => {
      const given = policy === undefined ? undefined : await readPolicyFile(policy);
      const answer = await simulate({ tool_name, tool_params: params, route, sources: read, policy: given });
      if (json) return printJson(answer);
      const { destination, decision } = answer;
      const where = `${destination.apps.join(", ") || "no app"}, ${destination.exposure} destination`;
      const reasons = [decision.message, ...new Set(decision.lineage)]
        .filter(Boolean)
        .map((line) => `  ${printable(line)}`);
      console.log([`${decision.action} (${where})`, ...reasons].join("\n"));
    });
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}

function addRead(text: string, earlier: readonly Read[]): readonly Read[] {
  const [tool_name = "", tags = ""] = text.split("=", 2);
  return [
    ...earlier,
    {
      tool_name,
      tags: tags
        .split(",")
        .map((tag) => tag.trim())
        .filter(Boolean),
    },
  ];
}
