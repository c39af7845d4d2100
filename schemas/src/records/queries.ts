import { boolean, type Infer, list, long, nullable, oneOf, record, string } from "../builder.ts";
import { Request, RequestStatus } from "./approvals.ts";
import { Mandate, Receipt, Run, Usage } from "./mandates.ts";
import { EventId, Sealed } from "./vocabulary.ts";

const RequestFilter = record("RequestFilter", "A null matches all.", {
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
);
export type QueryBody = Infer<typeof QueryBody>;
export type QueryOf<Kind extends QueryBody["kind"]> = Extract<QueryBody, { kind: Kind }>;

export const Query = record("Query", "A front's question to the service that holds a view. It changes nothing.", {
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
  record("RequestsFound", "`next` is the `before` of the next page.", {
    requests: list(FoundRequest),
    total: long,
    next: nullable(long),
  }),
  record("MandatesFound", "`next` is the `before` of the next page.", {
    mandates: list(record("FoundMandate", "One of them.", { mandate: Mandate, usage: nullable(Usage) })),
    next: nullable(long),
  }),
  record("RunsFound", "`next` is the `before` of the next page.", { runs: list(Run), next: nullable(long) }),
  record("EvidenceFound", "`next` is the `after` of the next page.", {
    run: Run,
    mandate: Mandate,
    receipts: list(Receipt),
    upstreamCalls: list(record("ToolCount", "Calls that reached one tool.", { tool: string, calls: long })),
    next: nullable(long),
  }),
  record("NothingFound", "There is no such thing.", {}),
  record("QueryFailed", "The service could not answer, and has logged why.", {}),
);
export type ReplyBody = Infer<typeof ReplyBody>;
export type ReplyOf<Kind extends ReplyBody["kind"]> = Extract<ReplyBody, { kind: Kind }>;

export const QueryReply = record("QueryReply", "The answer to a query.", { cause: EventId, body: ReplyBody });
export type QueryReply = Infer<typeof QueryReply>;
