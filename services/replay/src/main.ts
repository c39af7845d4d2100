/**
 * The replay service. It answers queries for replay jobs, shadow policies and exports, and does the work on threads.
 */

import { answerQueries, Follower, type Topics } from "@headgate/event-store";
import { Appender, type Claim, type Log, type Membership, runClaimJobs } from "@headgate/log";
import type { QueryFor, QueryOf, ReplyBody } from "@headgate/schemas";
import type { Sealer } from "@headgate/sealing";
import type { Logger } from "pino";
import type { PartitionContext, ServiceContext } from "./context.ts";
import { Jobs } from "./jobs.ts";
import { PolicyProjection, PROJECTED_KINDS } from "./policy-projection.ts";
import type { ThreadSetup } from "./protocol.ts";
import { Shadows } from "./shadows.ts";
import { leaseWorker, startThreads } from "./threads.ts";

/** What the server gives the service to start with. */
export type ReplayParts = Topics<Log> & {
  readonly sealer: Sealer;
  readonly logger: Logger;
  /** The path of thread/worker.ts as JavaScript. */
  readonly workerFile: string;
  readonly setup: ThreadSetup;
};

/**
 * Starts the service. Its consumer group only divides the queries among instances, and history is read with no group.
 */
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

function servePartition(service: ServiceContext, claim: Claim): Promise<void> {
  const { partition } = claim;
  return runClaimJobs(claim, (signal) => {
    const policies = new PolicyProjection();
    const follower = new Follower(
      { ...service, topic: "control", kinds: PROJECTED_KINDS, projection: policies, signal },
      partition,
    );
    const context = { ...service, partition, policies, follower, signal };
    const [jobs, shadows] = [new Jobs(context), new Shadows(context)];

    async function replyTo(tenant: string, body: QueryFor<"replay">): Promise<ReplyBody> {
      if (body.kind === "CancelReplay") return jobs.cancel(tenant, body.id);
      if (body.kind === "ShowReplays") return body.id === null ? jobs.list(tenant) : jobs.show(tenant, body.id);
      await follower.catchUp(signal);
      if (body.kind === "StartReplay") return jobs.start(tenant, body);
      return body.kind === "ShowShadow" ? shadows.show(tenant) : exportPage(context, tenant, body);
    }
    return [follower.follow(), shadows.follow(), answerQueries(context, claim, "replay", replyTo)];
  });
}

/** Exports one page. It needs only its cursor, so an export survives a restart of this service. */
async function exportPage(
  context: PartitionContext,
  tenant: string,
  query: QueryOf<"ExportHistory">,
): Promise<ReplyBody> {
  const { worker, end } = leaseWorker(context, "shared", tenant);
  const { gzipped, next } = await worker.exportPage(query, context.follower.offset).finally(end);
  return { kind: "HistoryFound", lines: context.sealer.seal(tenant, Buffer.from(gzipped)), next };
}
