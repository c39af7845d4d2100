/** The replays and the verifications that end a run, once the clients are quiet. */
import { type Entry, type History, type Violation, violation } from "./history.ts";

export function* checkReplays({ operations, tenants }: History, counted: Entry[]): Iterable<Violation> {
  for (const tenant of Object.keys(tenants)) {
    const own = operations.filter((operation) => operation.tenant === tenant && operation.ending === "answered");
    const count = (kind: string) => counted.filter((entry) => entry.tenant === tenant && entry.kind === kind).length;
    const degraded = count("DegradedAnswerRecorded");
    // A verdict that came too late for its front is no call of its own.
    const superseded = new Set(counted.filter((entry) => entry.tenant === tenant).map(({ supersedes }) => supersedes));
    const late = counted.filter((entry) => entry.kind === "CallJudged" && superseded.has(entry.event)).length;
    const calls = count("CallJudged") - late + degraded;

    const replays = own.filter((operation) => operation.kind === "replay");
    if (!replays.some(({ lacking }) => lacking === "nothing"))
      yield { broken: ["too few"], text: `the history of ${tenant} was not replayed` };
    for (const replay of replays) {
      const { counts, lacking, said } = replay;
      if (!counts) yield violation([7], replay, `it ended as ${said}`);
      else if (counts.changed > 0)
        yield violation([7], replay, `lacking ${lacking}, it changed ${counts.changed} calls`);
      else if (lacking === "nothing" && (counts.calls !== calls || counts.unjudged !== degraded)) {
        const what = `it has ${counts.calls} calls, ${counts.unjudged} unjudged, and the log ${calls}, ${degraded} degraded`;
        yield violation([7], replay, what);
      } else if (lacking !== "nothing" && counts.unjudged === 0)
        yield violation([7], replay, `it missed no ${lacking}`);
    }

    const verified = own.findLast(({ kind }) => kind === "verify-chain")?.said ?? "running";
    if (verified === "running") yield { broken: ["too few"], text: `the signed chain of ${tenant} was not verified` };
    else if (verified !== "intact") yield { broken: [3], text: `the signed chain of ${tenant} is ${verified}` };
  }
}
