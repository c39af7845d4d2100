/** Checks the order of a trace's lines, which the schema of a single line cannot. */

import type { TraceLine } from "@headgate/replay";
import { BadLine } from "./line-parsing.ts";
import { UnreadableLine } from "./lines.ts";

/** Checks that a file is one complete history of one tenant. */
export class TraceStructure {
  #stage: "empty" | "bare" | "started" | "ended" = "empty";
  #tenant: string | undefined;
  #isTimed: boolean | undefined;

  check(line: TraceLine, number: number): void {
    const tenant = "tenant_id" in line && line.tenant_id;
    if (tenant) this.#tenant ??= tenant;
    if (tenant && tenant !== this.#tenant) {
      const cause = `this is of the tenant '${tenant}', and earlier lines are of '${this.#tenant}'. Replay each by itself.`;
      throw new UnreadableLine(number, cause);
    }
    const misplacement = this.#misplacement(line);
    if (misplacement) throw new UnreadableLine(number, misplacement);
    if (line.type === "start") this.#stage = "started";
    else if (line.type === "end") this.#stage = "ended";
    else {
      if (this.#stage === "empty") this.#stage = "bare";
      if (line.type !== "policy") this.#checkTime(line.at != null);
    }
  }

  /** Says what is wrong with a file that stops here, if anything is. */
  problemAtEnd(): string | undefined {
    if (this.#stage === "empty") return "it is empty";
    return this.#stage === "started" ? "it has a start line and no end line, so it was cut short" : undefined;
  }

  #misplacement({ type }: TraceLine): string | undefined {
    if (type === "start" && this.#stage !== "empty") {
      // Each export begins with events that may also end the one before, and nothing shows what lies between two.
      return "an export starts here, after other lines. Joined exports repeat some events and miss others: export the whole period at once, or replay each by itself.";
    }
    if (this.#stage === "ended") return "it follows the end line. To add to an export, put your lines before that one.";
    if (type === "end" && this.#stage !== "started") {
      return "this end line has no start line, so the beginning is missing. Remove it to replay what is left.";
    }
    return undefined;
  }

  /** Lines with no time begin in 1970, so their sessions would all have expired by the first line that has one. */
  #checkTime(hasTime: boolean): void {
    const wasUntimed = this.#isTimed === false;
    this.#isTimed ||= hasTime;
    if (hasTime && wasUntimed)
      throw new BadLine("at: the lines before this one have no time. Give the first of them one.");
  }
}
