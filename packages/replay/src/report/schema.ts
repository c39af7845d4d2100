/** The schema of a replay's report, which the API and `--json` give and the pages draw. */
import { CLASSIFICATIONS, EXPOSURES } from "@headgate/policy";
import { z } from "zod";
import { ANSWERS, CHANGES } from "./changes.ts";

export * from "./changes.ts";

const count = z.int();
const time = z.number().describe("Seconds since 1970");
const names = z.array(z.string()).readonly();
const answer = z.enum(ANSWERS);

const counts = z.object({
  calls: count,
  changed: count.describe("The sum of the five counts that follow"),
  newly_blocked: count,
  newly_held: count,
  newly_allowed: count,
  newly_warned: count,
  no_longer_warned: count,
});
/** A number of calls, and how many of them changed in each way. */
export type Counts = z.infer<typeof counts>;

const judged = z.object({ action: answer, rules: names.describe("Those that fired, strongest first") });

const source = z.object({
  at: time,
  tool: z.string(),
  route: z.string(),
  apps: names,
  classification: z.enum(CLASSIFICATIONS).nullable(),
  tags: names,
  untrusted: z.boolean(),
  scope: z.enum(["session", "principal", "reference", "call"]),
  count,
  rules: names.describe("Those that this read set off"),
});

const sampleCall = z.object({
  at: time,
  sequence: count,
  agent: z.string(),
  tool: z.string(),
  route: z.string(),
  tool_call_id: z.string(),
  change: z.enum(CHANGES),
  before: judged,
  after: judged,
  exposure: z.enum(EXPOSURES).nullable().describe("Null if no rule concerns the call"),
  message: z.string(),
  lineage: z.array(source).describe("What the call could carry under the candidate"),
});
/** A changed call that the report shows as an example. */
export type SampleCall = z.infer<typeof sampleCall>;

const samples = z.array(z.object({ session: z.string().nullable(), changed: count, calls: z.array(sampleCall) }));

const engine = counts
  .extend({
    version: count.describe("The engine that made this report"),
    recorded_versions: z.array(count).describe("The other engines that decided some of the history"),
    calls: count.describe("Those that were compared"),
    rules_changed: count.describe("Calls with the same answer from other rules"),
    samples,
  })
  .describe("How today's engine differs from the record under the recorded policies. The other counts leave this out.");

const answerCounts = z.object({ allow: count, warn: count, require_approval: count, block: count });
const cost = z.object({ requests: count, per_day: z.number() });

/** The schema of the whole report. */
export const reportSchema = z
  .object({
    ...counts.shape,
    loosened: count.describe("Calls that are newly allowed, or held where they were blocked"),
    rules_changed: count.describe("Calls with the same answer from other rules"),
    unjudged: count.describe("Calls that keep their recorded answer; `unknowns` says why"),
    events: count.describe("All that was replayed, outside the filters too"),
    candidate: z.enum(["policy", "recorded"]),
    baseline: z.enum(["policy", "recorded"]),
    enforce: z.boolean(),
    filters: z.object({
      since: time.nullable(),
      until: time.nullable(),
      agent: z.string().nullable(),
      session: z.string().nullable(),
    }),
    first_call_at: time.nullable(),
    last_call_at: time.nullable(),
    answers: z.object({ before: answerCounts, after: answerCounts }),
    approvals: z.object({
      days: z.number().describe("From the first call to the last, and at least 1"),
      before: cost,
      after: cost,
    }),
    by_rule: z.array(counts.extend({ rule: z.string().nullable(), calls: count.describe("On which it fired") })),
    by_agent: z.array(counts.extend({ agent: z.string() })),
    by_tool: z.array(
      counts.extend({ tool: z.string(), route: z.string(), apps: names, tags: names.describe("Found in its outputs") }),
    ),
    rules_never_fired: names,
    unmatched_tools: z.array(z.object({ tool: z.string(), route: z.string(), calls: count })),
    timeline: z.object({ bucket_seconds: count, buckets: z.array(counts.extend({ at: time })) }),
    samples,
    engine,
    unknowns: z.array(z.object({ code: z.string(), count, message: z.string() })),
  })
  .meta({ id: "ReplayReport" });

/** What a replay found. */
export type Report = z.infer<typeof reportSchema>;
