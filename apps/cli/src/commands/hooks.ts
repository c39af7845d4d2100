import { type Command, Option } from "@commander-js/extra-typings";
import { readServerUrl } from "../api.ts";
import { Failure } from "../failure.ts";
import { printJson } from "../print.ts";

/** Longer than a front takes to answer by itself in an outage. Claude Code's own default is ten minutes. */
const TIMEOUT_SECONDS = 60;

/** What a model schedules with these comes back as a prompt that cannot be told from the user's. */
const SELF_PROMPTING = ["CronCreate", "ScheduleWakeup", "RemoteTrigger"];
const [RUNTIME_KEY, HARNESS_KEY] = ["HEADGATE_RUNTIME_KEY", "HEADGATE_HARNESS_KEY"];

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
    .option("--fail-open", "let calls go on while the server cannot be reached")
    .action(({ agent, vouch = [], failOpen }) => {
      // Claude Code would take `$NAME` in a header for a variable.
      if (!/^[!-#%-~]+$/.test(agent)) {
        throw new Failure("--agent must be ASCII, with no space and no $");
      }
      const hook = (path: string, keyName: string, mustAnswer: boolean) => ({
        type: "http",
        url: `${readServerUrl()}/v1/hooks/claude-code/${path}`,
        headers: { "X-API-Key": `$${keyName}`, "X-Agent-Key": agent },
        allowedEnvVars: [keyName],
        timeout: TIMEOUT_SECONDS,
        ...(mustAnswer && { onFailure: "block" }),
      });
      const onEveryTool = (path: string, mustAnswer: boolean) => [
        { matcher: "*", hooks: [hook(path, RUNTIME_KEY, mustAnswer)] },
      ];
      const onPrompt = [{ hooks: [hook(`prompt?vouch=${vouch.join(",")}`, HARNESS_KEY, false)] }];
      const hooks = {
        ...(vouch.length > 0 && { UserPromptSubmit: onPrompt }),
        PreToolUse: onEveryTool("call", !failOpen),
        PostToolUse: onEveryTool("output", false),
        PostToolUseFailure: onEveryTool("output", false),
      };
      const envVars = [RUNTIME_KEY, HARNESS_KEY, "HEADGATE_KEY", "HEADGATE_ADMIN_KEY"].map((name) => ({
        name,
        mode: "deny",
      }));
      printJson({
        hooks,
        // With the sandbox on, hooks too reach only the hosts that it allows.
        sandbox: { credentials: { envVars }, network: { allowedDomains: [new URL(readServerUrl()).hostname] } },
        ...(vouch.includes("unmarked") && { permissions: { deny: SELF_PROMPTING } }),
      });
    });
}
