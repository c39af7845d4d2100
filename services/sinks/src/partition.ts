/**
 * Wires up all the work on one partition: the feed, deliveries (delivery/), the audit index (store/), signing (chain/),
 * and the answers to the fronts' queries.
 */

import { answerQueries } from "@headgate/event-store";
import { type Claim, runClaimJobs } from "@headgate/log";
import type { AuditAnswer, QueryFor, ReplyBody } from "@headgate/schemas";
import { SigningKey } from "./chain/key.ts";
import { Signer } from "./chain/signer.ts";
import { verifyStep } from "./chain/verify.ts";
import { SinkManager } from "./delivery/sink-manager.ts";
import { Subscriber } from "./delivery/subscriber.ts";
import { topicSubscription } from "./delivery/subscriptions.ts";
import { Feed } from "./feed/feed.ts";
import { Progress } from "./feed/progress.ts";
import { limitPerTenant } from "./query-limit.ts";
import type { ServiceContext } from "./service-context.ts";
import { AuditIndex } from "./store/audit-index.ts";
import { answerPage } from "./store/pages.ts";
import { answerSummary } from "./store/summary.ts";

/** Serves a partition until its claim is revoked or one of its jobs fails. */
export async function servePartition(service: ServiceContext, claim: Claim): Promise<void> {
  const { partition } = claim;
  const progress = new Progress(service, partition);
  await progress.load(claim.signal);
  const feed = new Feed(service, partition, (await service.log.bounds({ topic: "decisions", partition })).end);
  await runClaimJobs(claim, (signal) => {
    const context = { ...service, partition, feed, progress, signal };
    const sinks = new SinkManager(context);
    const auditIndex = new AuditIndex(context);
    const key = new SigningKey(context.keyring);
    const signer = new Signer(context, key);
    const limitVerifications = limitPerTenant(4, "Four verifications are under way. Try again.");

    function replyTo(tenant: string, query: QueryFor<"sinks">): Promise<ReplyBody> {
      switch (query.kind) {
        case "SearchAudit":
        case "FollowAudit":
        case "ExportAudit":
          return answerPage(auditIndex, context.sealer, tenant, query).then(answered);
        case "SummariseAudit":
          return answerSummary(auditIndex, tenant, query).then(answered);
        case "ShowIndex":
          return Promise.resolve(answered(auditIndex.status));
        case "VerifyChain":
          return limitVerifications(tenant, () => verifyStep(context, key.publicKey, tenant, query).then(answered));
        case "ShowCheckpoint":
          return signer.reply(tenant).then(answered);
        default:
          return sinks.reply(tenant, query);
      }
    }
    return [
      feed.follow(signal),
      progress.keepSaving(signal),
      ...context.settings.siemTopics.map((topic) => new Subscriber(context, topicSubscription(context, topic)).run()),
      ...sinks.jobs(),
      auditIndex.run(claim),
      ...signer.jobs(),
      answerQueries(context, claim, "sinks", replyTo),
    ];
  }).finally(() => progress.save());
}

function answered(answer: AuditAnswer): ReplyBody {
  return { kind: "AuditAnswered", answer };
}
