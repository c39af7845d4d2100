import { boolean, type Infer, list, long, nullable, oneOf, record, string } from "../builder.ts";
import { Request, RequestStatus } from "./approvals.ts";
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
  record("QueryFailed", "The service could not answer, and has logged why.", {}),
);
export type ReplyBody = Infer<typeof ReplyBody>;

export const QueryReply = record("QueryReply", "The answer to a query.", { cause: EventId, body: ReplyBody });
export type QueryReply = Infer<typeof QueryReply>;
