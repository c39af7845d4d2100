import { answerQueries } from "@headgate/history";
import { type Claim, workTogether } from "@headgate/log";
import { Outlets } from "./delivery/outlets.ts";
import { Round } from "./delivery/round.ts";
import { topicSubscription } from "./delivery/subscriptions.ts";
import { Feed } from "./feed.ts";
import type { Service } from "./parts.ts";
import { Progress } from "./progress.ts";

export async function servePartition(service: Service, claim: Claim): Promise<void> {
  const { partition } = claim;
  const progress = new Progress(service, partition);
  await progress.load(claim.signal);
  const feed = new Feed(service, partition, (await service.log.bounds({ topic: "decisions", partition })).end);
  await workTogether(claim, (signal) => {
    const desk = { ...service, partition, feed, progress, signal };
    const outlets = new Outlets(desk);
    return [
      feed.follow(signal),
      progress.keepSaving(signal),
      ...desk.settings.siemTopics.map((topic) => new Round(desk, topicSubscription(desk, topic)).run()),
      ...outlets.jobs(),
      answerQueries(desk, claim, "sinks", (tenant, query) => outlets.reply(tenant, query)),
    ];
  }).finally(() => progress.save());
}
