import { adviceOf } from "@headgate/engine";
import type { Verdict } from "@headgate/schemas";
import { z } from "zod";

export const hookAnswer = z
  .object({
    systemMessage: z.string().optional().describe("Shown to the user, and not to the model"),
    continue: z.literal(false).optional(),
    stopReason: z.string().optional(),
    hookSpecificOutput: z
      .object({
        hookEventName: z.literal("PreToolUse"),
        permissionDecision: z.literal("deny"),
        permissionDecisionReason: z.string(),
      })
      .optional(),
  })
  .meta({ id: "HookAnswer", description: "Empty if Headgate has no objection" });
export type HookAnswer = z.infer<typeof hookAnswer>;

function denying(permissionDecisionReason: string): HookAnswer {
  return { hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason } };
}

/** Never `allow`, which would skip Claude Code's own question to the user. */
export function answerTo(verdict: Verdict): HookAnswer {
  const { allowed, action, denial, flow } = verdict;
  const message = denial?.message ?? flow?.message ?? "";
  if (allowed) return action === "warn" ? { systemMessage: `Headgate warns: ${message}` } : {};
  const heading = `${action === "pending_confirmation" ? "Held" : "Blocked"} by Headgate`;
  const answer = denying(`${heading}: ${message}\n${adviceOf(verdict)}`);
  if (!flow?.request) return answer;
  return { ...answer, systemMessage: `${heading}. An approver can run: headgate approvals approve ${flow.request.id}` };
}

export function unjudgedCall(cause: string): HookAnswer {
  return denying(
    `Headgate could not judge this call, so it was not made: ${cause}\nIf a retry fails as well, stop and tell the user.`,
  );
}

/** The model has the output already, and all that is left is to end its turn. */
export function unrecordedOutput(cause: string): HookAnswer {
  return { continue: false, stopReason: `Headgate could not record a tool's output: ${cause}` };
}

/** A prompt only ever adds trust, so the work may go on without it. */
export function unrecordedPrompt(cause: string): HookAnswer {
  return { systemMessage: `Headgate could not record this prompt, so it vouches for nothing: ${cause}` };
}
