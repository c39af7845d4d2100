import { letsThrough, type PastCall, type PastOutput } from "@headgate/engine";
import type { ToolUse } from "@headgate/schemas";
import { LapsingMap } from "../expiring-map.ts";
import { replayLimits } from "../limits.ts";

type Link = Pick<ToolUse, "tool" | "route" | "argumentsDigest" | "toolCallId"> & {
  awaitsOutput: boolean;
  readonly isUndone: boolean;
};

/** Ties outputs to their calls, so that a call which would not have been made takes its output with it. */
export class Links {
  /** An output with no call stays, so a session's calls matter only from the first that is undone. */
  readonly #latest = new LapsingMap<{ readonly calls: Link[]; untilMs: number }>();
  readonly #overdue = new LapsingMap<{ readonly isUndone: boolean; readonly untilMs: number }>();

  noteCall({ use, atMs, recorded }: PastCall, isAllowed: boolean, lifetimeMs: number): void {
    const wasMade = letsThrough(recorded.action);
    // An output after a call that was refused at the time came regardless, and would again.
    const isUndone = wasMade && !isAllowed;
    const key = keyOf(use);
    const known = this.#latest.get(key, atMs);
    if (!known && !isUndone) return;
    const { tool, route, argumentsDigest, toolCallId } = use;
    const link = { tool, route, argumentsDigest, toolCallId, awaitsOutput: wasMade, isUndone };
    if (!known) {
      this.#latest.set(key, { calls: [link], untilMs: atMs + lifetimeMs }, atMs);
      return;
    }
    known.untilMs = atMs + lifetimeMs;
    if (known.calls.push(link) > replayLimits.linkedCallsMax) known.calls.shift();
  }

  /** An overdue output comes again when its scan lands, and fares as it did the first time. */
  isUndone({ use, atMs, scan, isOverdue }: PastOutput): boolean {
    const earlier = this.#overdue.get(scan, atMs);
    const isUndone = earlier?.isUndone ?? this.#answer(use, atMs);
    if (isOverdue) this.#overdue.set(scan, { isUndone, untilMs: atMs + replayLimits.scanAwaitedMs }, atMs);
    else if (earlier) this.#overdue.delete(scan);
    return isUndone;
  }

  /** By its id, or else as the latest call of its tool that awaits an output. */
  #answer(output: ToolUse, atMs: number): boolean {
    const calls = this.#latest.get(keyOf(output), atMs)?.calls.filter((call) => couldGive(call, output));
    const link =
      calls?.findLast(({ toolCallId }) => toolCallId !== "" && toolCallId === output.toolCallId) ??
      calls?.findLast(
        ({ awaitsOutput, toolCallId, argumentsDigest }) =>
          awaitsOutput &&
          (toolCallId === "" || output.toolCallId === "") &&
          (output.argumentsDigest ?? argumentsDigest) === argumentsDigest,
      );
    if (!link) return false;
    link.awaitsOutput = false;
    return link.isUndone;
  }
}

function keyOf({ session, agent, user }: ToolUse): string {
  return session ?? JSON.stringify([agent, user]);
}

function couldGive(call: Link, output: ToolUse): boolean {
  return call.tool === output.tool && (output.route === "" || output.route === call.route);
}
