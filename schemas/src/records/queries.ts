/** The records of the `queries` and `replies` topics, by which a front asks another service a question. */

import { boolean, type Infer, list, long, nullable, oneOf, record, string } from "../builder.ts";
import { Request, RequestStatus } from "./approvals.ts";
import { AUDIT_QUERIES, AuditAnswered } from "./audit.ts";
import { Mandate, Receipt, Run, Usage } from "./mandates.ts";
import { ExportCursor, ReplayJob, ReplayRequest } from "./replays.ts";
import { SINK_QUERIES, SINK_REPLIES } from "./sinks.ts";
import { EventId, Sealed } from "./vocabulary.ts";

const RequestFilter = record("RequestFilter", "A filter of approval requests. A null field matches all.", {
  status: nullable(RequestStatus),
  agent: nullable(string),
  session: nullable(string),
  tool: nullable(string),
  rule: nullable(string),
});
export type RequestFilter = Infer<typeof RequestFilter>;

const QueryBody = oneOf(
  record("ListRequests", "A page of approval requests, newest first, from before that sequence.", {
    filter: RequestFilter,
    before: nullable(long),
    limit: long,
    withArguments: boolean,
  }),
  record("ShowRequest", "One approval request, as a page of one or none.", {
    id: string,
    withArguments: boolean,
    withGrant: boolean,
  }),
  record("ListMandates", "A page of mandates, newest first. A null matches all.", {
    id: nullable(string),
    agent: nullable(string),
    before: nullable(long),
    limit: long,
  }),
  record("ListRuns", "A page of a mandate's runs, newest first.", {
    mandateId: string,
    before: nullable(long),
    limit: long,
  }),
  record("ShowEvidence", "A run, and a page of its mandate's receipts, oldest first.", {
    runId: string,
    after: long,
    limit: long,
  }),
  record("ListReceipts", "A page of a mandate's receipts, newest first. A null matches all.", {
    mandateId: string,
    runId: nullable(string),
    isDeniedOnly: boolean,
    before: nullable(long),
    limit: long,
  }),
  record("ShowReceipt", "One receipt of a mandate, with those that its references came from.", {
    mandateId: string,
    id: string,
  }),
  record("StartReplay", "Starts a replay job. Sent twice with one id, it starts only one.", {
    id: string,
    request: ReplayRequest,
  }),
  record("ShowReplays", "One job with its report, or with no id all jobs, newest first.", { id: nullable(string) }),
  record("CancelReplay", "Cancels a replay job. A job that has ended stays as it is.", { id: string }),
  record("ShowShadow", "The shadow policy's report so far.", {}),
  record("ExportHistory", "A page of trace lines. The first has no cursor, and each gives the next one's.", {
    sinceMs: nullable(long),
    untilMs: nullable(long),
    cursor: nullable(ExportCursor),
  }),
  ...SINK_QUERIES,
  ...AUDIT_QUERIES,
);
export type QueryBody = Infer<typeof QueryBody>;
export type QueryOf<Kind extends QueryBody["kind"]> = Extract<QueryBody, { kind: Kind }>;

export const QUERY_SERVICES = {
  ListRequests: "approvals",
  ShowRequest: "approvals",
  ListMandates: "approvals",
  ListRuns: "approvals",
  ShowEvidence: "approvals",
  ListReceipts: "approvals",
  ShowReceipt: "approvals",
  StartReplay: "replay",
  ShowReplays: "replay",
  CancelReplay: "replay",
  ShowShadow: "replay",
  ExportHistory: "replay",
  ShowSinks: "sinks",
  TestSink: "sinks",
  ListDeadLetters: "sinks",
  ResolveDeadLetters: "sinks",
  SearchAudit: "sinks",
  FollowAudit: "sinks",
  ExportAudit: "sinks",
  VerifyChain: "sinks",
  ShowCheckpoint: "sinks",
  SummariseAudit: "sinks",
  ShowIndex: "sinks",
} as const satisfies Record<QueryBody["kind"], string>;

type Services = typeof QUERY_SERVICES;
export type QueryService = Services[keyof Services];
export type QueryFor<Service extends QueryService> = QueryOf<
  { [Kind in keyof Services]: Services[Kind] extends Service ? Kind : never }[keyof Services]
>;

export const Query = record("Query", "A front's question to another service. It changes no entity.", {
  tenant: string,
  id: EventId,
  body: QueryBody,
});
export type Query = Infer<typeof Query>;

const FoundRequest = record("FoundRequest", "A request as it stands now, with what was asked for beside it.", {
  request: Request,
  arguments: nullable(Sealed),
  resource: nullable(Sealed),
  grant: nullable(Sealed),
});
export type FoundRequest = Infer<typeof FoundRequest>;

const ReplyBody = oneOf(
  record("RequestsFound", "A page of approval requests. `next` is the `before` of the next page.", {
    requests: list(FoundRequest),
    total: long,
    next: nullable(long),
  }),
  record("MandatesFound", "A page of mandates. `next` is the `before` of the next page.", {
    mandates: list(
      record("FoundMandate", "A mandate, with what it has used.", { mandate: Mandate, usage: nullable(Usage) }),
    ),
    next: nullable(long),
  }),
  record("RunsFound", "A page of runs. `next` is the `before` of the next page.", {
    runs: list(Run),
    next: nullable(long),
  }),
  record("EvidenceFound", "A run, with a page of receipts. `next` is the `after` of the next page.", {
    run: Run,
    mandate: Mandate,
    receipts: list(Receipt),
    upstreamCalls: list(record("ToolCount", "Calls that reached one tool.", { tool: string, calls: long })),
    next: nullable(long),
  }),
  record("ReceiptsFound", "A page of receipts. `next` is the `before` of the next page.", {
    receipts: list(Receipt),
    next: nullable(long),
  }),
  record("ReceiptFound", "A receipt, with the receipts that its references came from, oldest first.", {
    receipt: Receipt,
    ancestry: list(Receipt),
  }),
  record("ReplaysFound", "Replay jobs. If one job was asked for, `report` is its report as gzipped JSON.", {
    jobs: list(ReplayJob),
    report: nullable(Sealed),
  }),
  record("ShadowFound", "The shadow's report, as gzipped JSON. It lacks the latest calls unless it has caught up.", {
    sequence: long,
    hasCaughtUp: boolean,
    /** Null if it has failed, and has not caught up since. */
    report: nullable(Sealed),
    error: nullable(string),
  }),
  record("HistoryFound", "A page of an export, as gzipped JSON Lines. The last page has no `next`.", {
    lines: Sealed,
    next: nullable(ExportCursor),
  }),
  ...SINK_REPLIES,
  AuditAnswered,
  record("Busy", "The tenant has asked for too much at once.", { message: string }),
  record("NothingFound", "There is no such thing.", {}),
  record("QueryFailed", "The service could not answer, and has logged why.", {}),
);
export type ReplyBody = Infer<typeof ReplyBody>;
export type ReplyOf<Kind extends ReplyBody["kind"]> = Extract<ReplyBody, { kind: Kind }>;

export const QueryReply = record("QueryReply", "The answer to a query.", { cause: EventId, body: ReplyBody });
export type QueryReply = Infer<typeof QueryReply>;
