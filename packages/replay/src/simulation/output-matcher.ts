/** Matches outputs with their calls, so that the output of a call that would have been stopped is dropped. */

import { letsThrough, type PastCall, type PastOutput } from "@headgate/engine/replay";
import type { ToolUse } from "@headgate/schemas";
import { ExpiringMap } from "../expiring-map.ts";
import { replayLimits } from "../limits.ts";

type RecentCall = Pick<ToolUse, "tool" | "route" | "argumentsDigest" | "toolCallId"> & {
  awaitsOutput: boolean;
  readonly isDropped: boolean;
};

/** Remembers each session's recent calls, and says for each output whether its call would not have been made. */
export class OutputMatcher {
  /** An output that matches no call is kept, so a session's calls are tracked only from the first that is dropped. */
  readonly #latest = new ExpiringMap<{ readonly calls: RecentCall[]; untilMs: number }>();
  readonly #overdue = new ExpiringMap<{ readonly isDropped: boolean; readonly untilMs: number }>();

  noteCall({ use, atMs, recorded }: PastCall, isAllowed: boolean, lifetimeMs: number): void {
    const wasMade = letsThrough(recorded.action);
    // If an output followed a call that was refused at the time, it came regardless, and would come again.
    const isDropped = wasMade && !isAllowed;
    const key = keyOf(use);
    const known = this.#latest.get(key, atMs);
    if (!known && !isDropped) return;
    const { tool, route, argumentsDigest, toolCallId } = use;
    const match = { tool, route, argumentsDigest, toolCallId, awaitsOutput: wasMade, isDropped };
    if (!known) {
      this.#latest.set(key, { calls: [match], untilMs: atMs + lifetimeMs }, atMs);
      return;
    }
    known.untilMs = atMs + lifetimeMs;
    if (known.calls.push(match) > replayLimits.recentCallsMax) known.calls.shift();
  }

  /**
   * An overdue output comes a second time when its scan finishes, and is then dropped or kept as it was the first time.
   */
  isDropped({ use, atMs, scan, isOverdue }: PastOutput): boolean {
    const earlier = this.#overdue.get(scan, atMs);
    const isDropped = earlier?.isDropped ?? this.#matchCall(use, atMs);
    if (isOverdue) this.#overdue.set(scan, { isDropped, untilMs: atMs + replayLimits.scanAwaitedMs }, atMs);
    else if (earlier) this.#overdue.delete(scan);
    return isDropped;
  }

  /** Finds the output's call by its id, or else takes the latest call of its tool that awaits an output. */
  #matchCall(output: ToolUse, atMs: number): boolean {
    const calls = this.#latest.get(keyOf(output), atMs)?.calls.filter((call) => couldGive(call, output));
    const match =
      calls?.findLast(({ toolCallId }) => toolCallId !== "" && toolCallId === output.toolCallId) ??
      calls?.findLast(
        ({ awaitsOutput, toolCallId, argumentsDigest }) =>
          awaitsOutput &&
          (toolCallId === "" || output.toolCallId === "") &&
          (output.argumentsDigest ?? argumentsDigest) === argumentsDigest,
      );
    if (!match) return false;
    match.awaitsOutput = false;
    return match.isDropped;
  }
}

function keyOf({ session, agent, user }: ToolUse): string {
  return session ?? JSON.stringify([agent, user]);
}

function couldGive(call: RecentCall, output: ToolUse): boolean {
  return call.tool === output.tool && (output.route === "" || output.route === call.route);
}
