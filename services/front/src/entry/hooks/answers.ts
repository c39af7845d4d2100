import { adviceOf } from "@headgate/engine";
import type { Verdict } from "@headgate/schemas";
import { z } from "zod";
import { denial } from "./failures.ts";
import { callEvent } from "./inputs.ts";

export const hookAnswer = z
  .object({
    systemMessage: z.string().optional().describe("Shown to the user, and not to the model"),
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
          updatedToolOutput: z.unknown().describe("What the model gets in place of the tool's output"),
          additionalContext: z.string(),
        }),
      ])
      .optional(),
  })
  .meta({ id: "HookAnswer", description: "Empty if Headgate has no objection" });
export type HookAnswer = z.infer<typeof hookAnswer>;

/** Never `allow`, which would skip Claude Code's own question to the user. */
export function answerTo(verdict: Verdict, event: string): HookAnswer {
  const { allowed, action, flow } = verdict;
  const message = verdict.denial?.message ?? flow?.message ?? "";
  if (allowed) return action === "warn" ? { systemMessage: `Headgate warns: ${message}` } : {};
  const heading = `${action === "pending_confirmation" ? "Held" : "Blocked"} by Headgate`;
  const answer = denial(event, `${heading}: ${message}\n${adviceOf(verdict)}`);
  if (!flow?.request) return answer;
  return { ...answer, systemMessage: `${heading}. An approver can run: headgate approvals approve ${flow.request.id}` };
}

export function maskedAnswer(updatedToolOutput: unknown, notice: string): HookAnswer {
  return { hookSpecificOutput: { hookEventName: "PostToolUse", updatedToolOutput, additionalContext: notice } };
}
