import { answerQueries } from "@headgate/event-store";
import { type Claim, workTogether } from "@headgate/log";
import type { AuditAnswer, QueryFor, ReplyBody } from "@headgate/schemas";
import { SigningKey } from "./chain/key.ts";
import { Signer } from "./chain/signer.ts";
import { verifyStep } from "./chain/verify.ts";
import { Outlets } from "./delivery/outlets.ts";
import { Round } from "./delivery/round.ts";
import { topicSubscription } from "./delivery/subscriptions.ts";
import { Feed } from "./feed.ts";
import type { Service } from "./parts.ts";
import { Progress } from "./progress.ts";
import { quota } from "./quota.ts";
import { answerPage } from "./store/pages.ts";
import { answerSummary } from "./store/summary.ts";
import { View } from "./store/view.ts";

export async function servePartition(service: Service, claim: Claim): Promise<void> {
  const { partition } = claim;
  const progress = new Progress(service, partition);
  await progress.load(claim.signal);
  const feed = new Feed(service, partition, (await service.log.bounds({ topic: "decisions", partition })).end);
  await workTogether(claim, (signal) => {
    const desk = { ...service, partition, feed, progress, signal };
    const outlets = new Outlets(desk);
    const view = new View(desk);
    const key = new SigningKey(desk.keyring);
    const signer = new Signer(desk, key);
    const verifying = quota(4, "Four verifications are under way. Try again.");

    function replyTo(tenant: string, query: QueryFor<"sinks">): Promise<ReplyBody> {
      switch (query.kind) {
        case "SearchAudit":
        case "FollowAudit":
        case "ExportAudit":
          return answerPage(view, desk.sealer, tenant, query).then(answered);
        case "SummariseAudit":
          return answerSummary(view, tenant, query).then(answered);
        case "ShowView":
          return Promise.resolve(answered(view.standing));
        case "VerifyChain":
          return verifying(tenant, () => verifyStep(desk, key.publicKey, tenant, query).then(answered));
        case "ShowCheckpoint":
          return signer.reply(tenant).then(answered);
        default:
          return outlets.reply(tenant, query);
      }
    }
    return [
      feed.follow(signal),
      progress.keepSaving(signal),
      ...desk.settings.siemTopics.map((topic) => new Round(desk, topicSubscription(desk, topic)).run()),
      ...outlets.jobs(),
      view.run(claim),
      ...signer.jobs(),
      answerQueries(desk, claim, "sinks", replyTo),
    ];
  }).finally(() => progress.save());
}

function answered(answer: AuditAnswer): ReplyBody {
  return { kind: "AuditAnswered", answer };
}
