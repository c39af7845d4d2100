import type { PastCall, PastOutput } from "@headgate/engine";
import type { ToolUse } from "@headgate/schemas";
import { LapsingMap } from "./lapsing.ts";
import { replayLimits } from "./limits.ts";

type Link = Pick<ToolUse, "tool" | "route" | "argumentsDigest"> & {
  toolCallId: string;
  isAnswered: boolean;
  readonly isUndone: boolean;
};

/** Ties outputs to their calls, so that a call which would not have been made takes its output with it. */
export class Links {
  readonly #latest = new LapsingMap<{ readonly calls: Link[]; untilMs: number }>();

  noteCall({ use, atMs }: PastCall, isUndone: boolean, lifetimeMs: number): void {
    const { tool, route, argumentsDigest, toolCallId } = use;
    const link = { tool, route, argumentsDigest, toolCallId, isAnswered: false, isUndone };
    const key = keyOf(use);
    const known = this.#latest.get(key, atMs);
    if (!known) {
      this.#latest.set(key, { calls: [link], untilMs: atMs + lifetimeMs }, atMs);
      return;
    }
    known.untilMs = atMs + lifetimeMs;
    if (known.calls.push(link) > replayLimits.linkedCallsMax) known.calls.shift();
  }

  /** By its id, or else as the latest unanswered call of its tool. An output with no call stays. */
  isUndone({ use, atMs }: PastOutput): boolean {
    const calls = this.#latest.get(keyOf(use), atMs)?.calls.filter((call) => couldGive(call, use)) ?? [];
    const link =
      calls.findLast(({ toolCallId }) => toolCallId !== "" && toolCallId === use.toolCallId) ??
      calls.findLast(
        ({ isAnswered, argumentsDigest }) =>
          !isAnswered && (use.argumentsDigest ?? argumentsDigest) === argumentsDigest,
      );
    if (!link) return false;
    link.isAnswered = true;
    // An overdue output comes again, with the same id.
    link.toolCallId = use.toolCallId;
    return link.isUndone;
  }
}

function keyOf({ session, agent, user }: ToolUse): string {
  return session ?? JSON.stringify([agent, user]);
}

function couldGive(call: Link, output: ToolUse): boolean {
  return call.tool === output.tool && (output.route === "" || output.route === call.route);
}
