/** Sends the audit routes' queries to the sinks service, which owns the audit index. */

import type { AuditAnswer, QueryBody } from "@headgate/schemas";
import type { Front } from "../../front.ts";
import { Refusal } from "../../refusal.ts";
import { ask } from "../queries.ts";

export const AUDIT = "/v1/tenant/me/audit";

const STATUS = { invalid: 422, none: 404, gone: 410, unavailable: 503 };

export type AnswerOf<Kind extends AuditAnswer["kind"]> = Extract<AuditAnswer, { kind: Kind }>;

/** Sends a query, and returns an answer of one of the given kinds. If the service refuses, so does the request. */
export async function askAudit<Kind extends AuditAnswer["kind"]>(
  front: Front,
  tenant: string,
  query: QueryBody,
  ...kinds: readonly Kind[]
): Promise<AnswerOf<Kind>> {
  const { answer } = await ask(front, tenant, query, "AuditAnswered");
  const isWanted = (given: AuditAnswer): given is AnswerOf<Kind> => kinds.some((kind) => kind === given.kind);
  if (answer.kind === "AuditRefused") throw new Refusal(STATUS[answer.reason], answer.message);
  if (!isWanted(answer)) throw new Error(`${query.kind} was answered with ${answer.kind}`);
  return answer;
}
