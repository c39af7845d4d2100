import { answerQueries, Follower, type Topics } from "@headgate/event-store";
import { Appender, type Claim, type Log, type Membership, workTogether } from "@headgate/log";
import type { QueryFor, ReplyBody } from "@headgate/schemas";
import type { Sealer } from "@headgate/sealing";
import type { Logger } from "pino";
import { exportPage } from "./exports.ts";
import { Jobs } from "./jobs.ts";
import type { Service } from "./parts.ts";
import { PoliciesView, VIEWED_KINDS } from "./policies-view.ts";
import type { ThreadSetup } from "./protocol.ts";
import { Shadows } from "./shadows.ts";
import { startThreads } from "./threads.ts";

export type ReplayParts = Topics<Log> & {
  readonly sealer: Sealer;
  readonly logger: Logger;
  /** The path of thread/worker.ts as JavaScript. */
  readonly workerFile: string;
  readonly setup: ThreadSetup;
};

/** Its group only shares out the queries. History is read with no group. */
export async function startReplay(parts: ReplayParts): Promise<Membership> {
  const service = {
    ...parts,
    appender: new Appender(parts.log),
    threads: startThreads(parts.workerFile, parts.setup, parts.logger),
  };
  const membership = await parts.log.join("replay", "queries", (claim) => servePartition(service, claim));
  return {
    async leave() {
      await membership.leave();
      service.appender.close();
      await Promise.all(Object.values(service.threads).map((pool) => pool.destroy()));
    },
  };
}

function servePartition(service: Service, claim: Claim): Promise<void> {
  const { partition } = claim;
  return workTogether(claim, (signal) => {
    const view = new PoliciesView();
    const follower = new Follower({ ...service, topic: "control", kinds: VIEWED_KINDS, view, signal }, partition);
    const desk = { ...service, partition, view, follower, signal };
    const [jobs, shadows] = [new Jobs(desk), new Shadows(desk)];

    async function replyTo(tenant: string, body: QueryFor<"replay">): Promise<ReplyBody> {
      if (body.kind === "CancelReplay") return jobs.cancel(tenant, body.id);
      if (body.kind === "ShowReplays") return body.id === null ? jobs.list(tenant) : jobs.show(tenant, body.id);
      await follower.catchUp(signal);
      if (body.kind === "StartReplay") return jobs.start(tenant, body);
      return body.kind === "ShowShadow" ? shadows.show(tenant) : exportPage(desk, tenant, body);
    }
    return [follower.follow(), shadows.follow(), answerQueries(desk, claim, "replay", replyTo)];
  });
}
