/**
 * What Claude Code sends to a hook, and what it gets back. It adds fields from one version to the next, and those are
 * ignored.
 */
import { z } from "zod";
import { jsonObject, name, optionalText, sessionId } from "../../http/schemas.ts";
import { limits } from "../../limits.ts";

const session = { session_id: sessionId.min(1) };

const toolUse = z.object({
  ...session,
  cwd: z.string(),
  tool_name: name,
  tool_input: jsonObject,
  tool_use_id: optionalText(limits.nameCharsMax),
});
export type HookToolUse = z.infer<typeof toolUse>;

export const promptInput = z.object({
  ...session,
  hook_event_name: z.literal("UserPromptSubmit"),
  prompt: z.string(),
  source: z.string().nullish(),
});

export const promptQuery = z.object({
  vouch: z
    .string()
    .regex(/^(user|sdk|unmarked)(,(user|sdk|unmarked))*$/, "must be any of user, sdk and unmarked, with commas between")
    .default("user")
    .describe("The values of `source` that count as the user's own prompt. `unmarked` is a prompt with none."),
});

/**
 * The events that announce a call. A skill's inline command has an event of its own, and names `Bash` or `PowerShell`
 * as its tool.
 */
const callEvent = z.enum(["PreToolUse", "PreSkillShellCommand"]);

export const callInput = toolUse.extend({ hook_event_name: callEvent });

export const outputInput = toolUse.extend({
  hook_event_name: z.enum(["PostToolUse", "PostToolUseFailure"]),
  tool_response: z.unknown().optional(),
  error: z.string().nullish(),
});
export type HookOutput = z.infer<typeof outputInput>;

/**
 * The query repeats the event and the tool. A failure must be answered in the form that they need, and may come before
 * the body is read.
 */
export const hookQuery = z.object({
  event: z.string().optional().describe("The body's `hook_event_name`. It is used if the body cannot be read."),
  tool: z.string().optional().describe("The body's `tool_name`. It is used if the body cannot be read."),
});

export const outputQuery = hookQuery.extend({
  shown: z
    .literal("true")
    .optional()
    .describe("Set this if the model already has the output, which then cannot be masked."),
  transcript: z
    .literal("followed")
    .optional()
    .describe("Set this if you report the files that Claude Code shows by itself."),
});
export type OutputQuery = z.infer<typeof outputQuery>;

const named = z.object({ hook_event_name: z.string(), tool_name: z.string().optional().catch(undefined) });

/** What is known of a request that failed. If its body was not read, either part may be unknown. */
export type FailedHook = { readonly event?: string | undefined; readonly tool?: string | undefined };

/** Reads what it can from a body and a query, neither of which need be valid. */
export function failedHookOf(body: unknown, query: unknown): FailedHook {
  const sent = named.safeParse(body).data;
  return sent ? { event: sent.hook_event_name, tool: sent.tool_name } : (hookQuery.safeParse(query).data ?? {});
}

export const hookResponse = z
  .object({
    systemMessage: z.string().optional().describe("This is shown to the user, but not to the model."),
    continue: z.literal(false).optional(),
    stopReason: z.string().optional(),
    hookSpecificOutput: z
      .union([
        z.object({
          hookEventName: callEvent,
          permissionDecision: z.literal("deny"),
          permissionDecisionReason: z.string(),
        }),
        z.object({
          hookEventName: z.literal("PostToolUse"),
          updatedToolOutput: z.unknown().describe("What the model gets in place of the tool's output."),
          additionalContext: z.string(),
        }),
      ])
      .optional(),
  })
  .meta({ id: "HookAnswer", description: "The response is empty if Headgate has no objection." });
export type HookResponse = z.infer<typeof hookResponse>;
