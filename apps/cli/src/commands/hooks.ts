/** `headgate hooks`: prints the settings that connect Claude Code to Headgate. */

import { fileURLToPath } from "node:url";
import { type Command, Option } from "@commander-js/extra-typings";
import { Failure } from "@headgate/common/errors";
import { printJson } from "@headgate/common/terminal";
import { readServerUrl } from "../api.ts";
import type { Route } from "../hook/server.ts";
import { HARNESS_KEY, RUNTIME_KEY, TIMEOUT_SECONDS } from "../hook/settings.ts";

/** What a model schedules with these comes back as a prompt that cannot be told from the user's. */
const SELF_PROMPTING = ["CronCreate", "ScheduleWakeup", "RemoteTrigger"];

type Choices = {
  readonly url: string;
  readonly agent: string;
  readonly vouch: readonly string[];
  readonly failOpen: boolean;
  readonly script: string | undefined;
};

export function addHooks(program: Command): void {
  program
    .command("hooks")
    .description("print the Claude Code settings that send its prompts and tool calls to this server")
    .option("--agent <id>", "the agent that calls", "claude-code")
    .addOption(
      new Option(
        "--vouch <sources...>",
        "which prompts count as the user's own; with none, no harness key is needed",
      ).choices(["user", "sdk", "unmarked"] as const),
    )
    .option("--fail-open", "let calls and outputs through while the server cannot be reached")
    .option("--script <path>", "where claude-code-hook.js is on the machines that will use the settings")
    .addOption(
      new Option(
        "--http",
        "use HTTP hooks, which need nothing installed but miss some of what the model sees",
      ).conflicts("script"),
    )
    .action(({ agent, vouch = [], failOpen = false, script, http }) => {
      // Claude Code would take `$NAME` in a header for a variable.
      if (!/^[!-#%-~]+$/.test(agent)) {
        throw new Failure("--agent must be ASCII, with no space and no $");
      }
      const choices = { url: readServerUrl(), agent, vouch, failOpen, script };
      const on = (event: string, route: Route) => {
        const hook = {
          ...(http ? httpHook(route, choices, event) : commandHook(route, choices)),
          timeout: TIMEOUT_SECONDS,
          ...(route === "call" && !failOpen && { onFailure: "block" }),
        };
        return { [event]: [{ ...(route !== "prompt" && { matcher: "*" }), hooks: [hook] }] };
      };
      const envVars = [RUNTIME_KEY, HARNESS_KEY, "HEADGATE_KEY", "HEADGATE_ADMIN_KEY"].map((name) => ({
        name,
        mode: "deny",
      }));
      printJson({
        hooks: {
          ...(vouch.length > 0 && on("UserPromptSubmit", "prompt")),
          ...on("PreToolUse", "call"),
          ...on("PreSkillShellCommand", "call"),
          ...on("PostToolUse", "output"),
          ...on("PostToolUseFailure", "output"),
        },
        sandbox: {
          credentials: { envVars },
          // With the sandbox on, HTTP hooks too reach only the hosts that it allows.
          ...(http && { network: { allowedDomains: [new URL(choices.url).hostname] } }),
        },
        ...(vouch.includes("unmarked") && { permissions: { deny: SELF_PROMPTING } }),
      });
    });
}

function commandHook(route: Route, { url, agent, vouch, failOpen, script }: Choices): object {
  const installed = [process.execPath, fileURLToPath(new URL("claude-code-hook.js", import.meta.url))];
  const words = [...(script ? ["node", script] : installed), route, `--url=${url}`, `--agent=${agent}`];
  if (route === "prompt") words.push(`--vouch=${vouch.join(",")}`);
  else if (failOpen) words.push("--fail-open");
  return { type: "command", command: words.map(quoted).join(" ") };
}

function quoted(word: string): string {
  return /^[\w=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

function httpHook(route: Route, { url, agent, vouch }: Choices, event: string): object {
  const [keyName, query] =
    route === "prompt" ? [HARNESS_KEY, `vouch=${vouch.join(",")}`] : [RUNTIME_KEY, `event=${event}`];
  return {
    type: "http",
    url: `${url}/v1/hooks/claude-code/${route}?${query}`,
    headers: { "X-API-Key": `$${keyName}`, "X-Agent-Key": agent },
    allowedEnvVars: [keyName],
  };
}
