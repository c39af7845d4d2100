/** What Claude Code sends to a hook. It adds fields from one version to the next, and those are ignored. */
import { z } from "zod";
import { limits } from "../limits.ts";
import { jsonObject, name, optionalText, sessionId } from "../routes/shapes.ts";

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

export const callInput = toolUse.extend({ hook_event_name: z.literal("PreToolUse") });

export const outputInput = toolUse.extend({
  hook_event_name: z.enum(["PostToolUse", "PostToolUseFailure"]),
  tool_response: z.unknown().optional(),
  error: z.string().nullish(),
});
