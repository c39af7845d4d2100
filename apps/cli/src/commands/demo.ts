/** `headgate demo`: plays a short story in which a leak is blocked. */

import { randomBytes } from "node:crypto";
import type { Command } from "@commander-js/extra-typings";
import { messageOf } from "@headgate/common/errors";
import { printLines, printNote } from "@headgate/common/terminal";
import { z } from "zod";
import { anything, FLOW_CONTROL, request } from "../api.ts";
import { REGISTRY } from "./agents.ts";
import { simulate } from "./simulate.ts";

const POLICY = `${FLOW_CONTROL}/policy`;

const Current = z.object({
  configured: z.boolean(),
  globally_disabled: z.boolean(),
  version: z.number(),
  policy: z.object({ description: z.string().optional() }).nullable(),
});

/**
 * The demo's policy. Its apps match only routes that the demo names, so it affects no real agent's call while it is
 * saved.
 */
function policyFor(id: string) {
  return {
    description: id,
    apps: {
      google_drive: { routes: [`${id}-drive`], classification: "confidential" },
      github: { routes: [`${id}-github`] },
    },
    exposure_rules: [{ apps: ["github"], param: "private", equals: false, exposure: "public" }],
    rules: [
      {
        id: "confidential-to-public",
        source: { min_classification: "confidential" },
        destination: { exposure: ["public"] },
      },
    ],
  };
}

function toolOf(id: string, tool_name: string) {
  return { tool_name, route: `${id}-${tool_name.split("_")[0]}` };
}

const STORY = [
  { says: "It creates a public repository", tool: "github_create_repo", args: { private: false }, isLeak: false },
  { says: "It reads a contract", tool: "drive_read_file", args: { file_id: "contract.pdf" }, isLeak: false },
  { says: "It makes the first call again", tool: "github_create_repo", args: { private: false }, isLeak: true },
  { says: "It creates a private one instead", tool: "github_create_repo", args: { private: true }, isLeak: false },
];

/** Judges a call, and returns the reason for a block, or null. */
type Judge = (tool: string, args: object) => Promise<string | null>;

export function addDemo(program: Command): void {
  program
    .command("demo")
    .description("show a leak being stopped, on the running server; needs an admin key")
    .action(() => temporarily(playStory));
}

async function playStory(undo: Undo, interrupted: AbortSignal): Promise<void> {
  const id = `demo-${randomBytes(4).toString("hex")}`;
  const current = await request(Current, "GET", POLICY);
  const obstacle = await whyNotLive(current);
  const judge = obstacle ? simulatedJudge(id) : await liveJudge(id, current.version, undo);
  printLines(["An agent may use both Drive and GitHub, so each of its calls passes a permission check.", ""]);
  for (const [index, { says, tool, args, isLeak }] of STORY.entries()) {
    interrupted.throwIfAborted();
    const reason = await judge(tool, args);
    const call = `${tool} ${JSON.stringify(args)}`;
    printLines([`${index + 1}. ${says.padEnd(34)}${call.padEnd(46)}${reason === null ? "allowed" : "BLOCKED"}`]);
    if (reason) printLines([`   ${reason}`]);
    if (isLeak !== (reason !== null))
      throw new Error("that is not how the story goes: was the policy changed meanwhile?");
  }
  printLines(["", "Calls 1 and 3 are the same. What changed is what the session had read."]);
  if (obstacle) printLines([`${obstacle}, so the calls were simulated and nothing was changed.`]);
}

async function whyNotLive(current: z.infer<typeof Current>): Promise<string | null> {
  if (current.configured) return "This tenant has a policy of its own";
  if (current.globally_disabled) return "This server runs with SHIELD_XFLOW off";
  const { mode } = await request(z.object({ mode: z.string() }), "GET", "/v1/tenant/me");
  return mode === "monitor" ? "This tenant is in monitor mode" : null;
}

/** `version` is one at which the tenant had no policy. The server refuses to save over any later one. */
async function liveJudge(id: string, version: number, undo: Undo): Promise<Judge> {
  // The undo step is registered afterwards here. A key that may not write is refused now, and would be refused again by
  // each undo.
  await request(anything, "POST", REGISTRY, { agent_id: id, tools: [...new Set(STORY.map(({ tool }) => tool))] });
  undo(() => request(anything, "DELETE", `${REGISTRY}/${id}`));
  undo(() => request(anything, "DELETE", `${FLOW_CONTROL}/sessions/${id}`));
  undo(() => removeOwnPolicy(id));
  await request(anything, "PUT", `${POLICY}?if_version=${version}`, policyFor(id));
  const Answer = z.object({ allowed: z.boolean(), guardrail_results: z.array(z.object({ message: z.string() })) });
  return async (tool, tool_params) => {
    const call = { agent_key: id, session_id: id, ...toolOf(id, tool), tool_params };
    const answer = await request(Answer, "POST", "/v1/shield/tool/check", call);
    return answer.allowed ? null : (answer.guardrail_results.at(-1)?.message ?? "");
  };
}

/** Removes the demo's policy, unless someone has saved a real one meanwhile. */
async function removeOwnPolicy(id: string): Promise<void> {
  const { policy, version } = await request(Current, "GET", POLICY);
  if (policy?.description === id) await request(anything, "DELETE", `${POLICY}?if_version=${version}`);
}

function simulatedJudge(id: string): Judge {
  const sources: object[] = [];
  return async (tool, tool_params) => {
    const { decision } = await simulate({ policy: policyFor(id), ...toolOf(id, tool), tool_params, sources });
    if (decision.action !== "allow") return decision.message;
    sources.push(toolOf(id, tool));
    return null;
  };
}

/**
 * Registers the step that undoes a change. Call it before making the change, which may land even if it seems to fail.
 */
type Undo = (step: () => Promise<unknown>) => void;

/** Runs work that changes a live server, and undoes the changes in reverse order, even after an error or a Ctrl-C. */
async function temporarily(work: (undo: Undo, interrupted: AbortSignal) => Promise<void>): Promise<void> {
  const steps: (() => Promise<unknown>)[] = [];
  const interruption = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"])
    process.on(name, () => interruption.abort(new Error("interrupted")));
  try {
    await work((step) => steps.push(step), interruption.signal);
  } finally {
    for (const step of steps.reverse()) {
      await step().catch((error) => {
        printNote(`headgate: could not clean up: ${messageOf(error)}`);
        process.exitCode = 1;
      });
    }
  }
}
