import { randomBytes } from "node:crypto";
import type { Command } from "@commander-js/extra-typings";
import { z } from "zod";
import { anything, FLOW_CONTROL, request } from "../api.ts";
import { temporarily, type Undo } from "../temporary.ts";
import { simulate } from "./simulate.ts";

const policy = {
  apps: {
    google_drive: { tools: ["drive_*"], classification: "confidential" },
    github: { tools: ["github_*"] },
  },
  exposure_rules: [{ tools: ["github_create_repo"], param: "private", equals: false, exposure: "public" }],
  rules: [
    {
      id: "confidential-to-public",
      source: { min_classification: "confidential" },
      destination: { exposure: ["public"] },
    },
  ],
};

const STORY = [
  { says: "It creates a public repository", tool: "github_create_repo", args: { private: false }, isLeak: false },
  { says: "It reads a contract", tool: "drive_read_file", args: { file_id: "contract.pdf" }, isLeak: false },
  { says: "It makes the first call again", tool: "github_create_repo", args: { private: false }, isLeak: true },
  { says: "It creates a private one instead", tool: "github_create_repo", args: { private: true }, isLeak: false },
];

/** Gives the reason for a block, or null. */
type Judge = (tool: string, args: object) => Promise<string | null>;

export function addDemo(program: Command): void {
  program
    .command("demo")
    .description("show a leak being stopped, on the running server; needs an admin key")
    .action(() => temporarily(tell));
}

async function tell(undo: Undo, interrupted: AbortSignal): Promise<void> {
  const { configured } = await request(z.object({ configured: z.boolean() }), "GET", `${FLOW_CONTROL}/policy`);
  const judge = configured ? simulatedJudge() : await liveJudge(undo);
  console.log("An agent may use both Drive and GitHub, so each of its calls passes a permission check.\n");
  for (const [index, { says, tool, args, isLeak }] of STORY.entries()) {
    interrupted.throwIfAborted();
    const reason = await judge(tool, args);
    console.log(
      `${index + 1}. ${says.padEnd(34)}${`${tool} ${JSON.stringify(args)}`.padEnd(46)}${reason ? "BLOCKED" : "allowed"}`,
    );
    if (reason) console.log(`   ${reason}`);
    if (isLeak !== (reason !== null))
      throw new Error("that is not how the story goes: is the tenant in monitor mode, or SHIELD_XFLOW off?");
  }
  console.log("\nCalls 1 and 3 are the same. What changed is what the session had read.");
  if (configured) console.log("This tenant has a policy of its own, which was left alone: the calls were simulated.");
}

async function liveJudge(undo: Undo): Promise<Judge> {
  const id = `demo-${randomBytes(4).toString("hex")}`;
  await request(anything, "POST", "/v1/agents/registry", { agent_id: id, tools: STORY.map(({ tool }) => tool) });
  undo(() => request(anything, "DELETE", `/v1/agents/registry/${id}`));
  undo(() => request(anything, "DELETE", `${FLOW_CONTROL}/policy`));
  await request(anything, "PUT", `${FLOW_CONTROL}/policy`, policy);
  const Answer = z.object({ allowed: z.boolean(), guardrail_results: z.array(z.object({ message: z.string() })) });
  return async (tool_name, tool_params) => {
    const answer = await request(Answer, "POST", "/v1/shield/tool/check", {
      agent_key: id,
      session_id: id,
      tool_name,
      tool_params,
    });
    return answer.allowed ? null : (answer.guardrail_results.at(-1)?.message ?? "");
  };
}

function simulatedJudge(): Judge {
  const sources: { tool_name: string }[] = [];
  return async (tool_name, tool_params) => {
    const { decision } = await simulate({ policy, tool_name, tool_params, sources });
    if (decision.action !== "allow") return decision.message;
    sources.push({ tool_name });
    return null;
  };
}
