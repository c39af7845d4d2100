/**
 * The approvals service. It answers queries about approval requests and mandates, reports expiry and signs grants. The
 * engine counts the votes.
 */

import { pause } from "@headgate/common/backoff";
import {
  answerQueries,
  appendAndAwait,
  EventIds,
  Follower,
  kindsIn,
  NO_TENANT,
  type Topics,
} from "@headgate/event-store";
import { Appender, type Claim, type Log, type Membership, runClaimJobs } from "@headgate/log";
import type { Entity } from "@headgate/schemas";
import type { Sealer } from "@headgate/sealing";
import { Signer } from "@headgate/tokens";
import type { Logger } from "pino";
import type { Registry } from "prom-client";
import type { Service } from "./context.ts";
import { reportExpiry } from "./expiry.ts";
import { HeldCalls } from "./held-calls.ts";
import { MandateIndex } from "./mandate-index.ts";
import { createMetrics } from "./metrics.ts";
import { replyTo } from "./queries.ts";
import { RequestIndex } from "./request-index.ts";

const KEY_CHECK_INTERVAL_MS = 1000;
const PUBLISH_MS_MAX = 15_000;

/** What the service needs in order to run. */
export type ApprovalsParts = Topics<Log> & {
  readonly sealer: Sealer;
  readonly keyRotationMs: number;
  readonly registry: Registry;
  readonly logger: Logger;
};

/** Joins the service's consumer group, and serves every partition that this process is given. */
export async function startApprovals(parts: ApprovalsParts): Promise<Membership> {
  const leaving = new AbortController();
  const ids: Service["ids"] = new EventIds();
  const signer = new Signer({
    purpose: "grant",
    rotationMs: parts.keyRotationMs,
    async publish(body) {
      const metadata = { tenant: NO_TENANT, id: ids.next(NO_TENANT, "keys"), keyId: null, traceparent: null };
      // On Node 20, an AbortSignal.timeout that only AbortSignal.any refers to can be garbage collected before it
      // fires.
      const late = new AbortController();
      const timer = setTimeout(() => late.abort(new Error("no decider took the signing key in time")), PUBLISH_MS_MAX);
      const signal = AbortSignal.any([leaving.signal, late.signal]);
      await appendAndAwait(parts, { metadata, body }, signal).finally(() => clearTimeout(timer));
    },
  });
  const metrics = createMetrics(parts.registry);
  const service = {
    ...parts,
    ids,
    signer,
    metrics,
    appender: new Appender(parts.log),
    heldCalls: new HeldCalls(parts),
  };
  const membership = await parts.log.join("approvals", "queries", (claim) => servePartition(service, claim));
  const rotating = keepKeyPublished(service, leaving.signal);
  return {
    async leave() {
      leaving.abort();
      await Promise.all([membership.leave(), rotating]);
      service.appender.close();
    },
  };
}

/**
 * Publishes each signing key before it is needed, so that an approver never waits for it and the JWKS is never empty.
 */
async function keepKeyPublished({ signer, logger }: Service, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    await signer.prepare().catch((err) => signal.aborted || logger.warn({ err }, "cannot publish a signing key yet"));
    await pause(KEY_CHECK_INTERVAL_MS, signal);
  }
}

async function servePartition(service: Service, claim: Claim): Promise<void> {
  const { partition } = claim;
  const [requestIndex, mandates] = [new RequestIndex(), new MandateIndex()];
  const set = (key: string, entity: Entity): void => {
    requestIndex.set(key, entity);
    mandates.set(key, entity);
  };
  service.metrics.indexes.add(requestIndex);
  await runClaimJobs(claim, (signal) => {
    const kinds = kindsIn("approvals");
    const follower = new Follower({ ...service, topic: "approvals", kinds, projection: { set }, signal }, partition);
    const context = { ...service, partition, requestIndex, mandates, follower, signal };
    const answering = answerQueries(context, claim, "approvals", (tenant, body) => replyTo(context, tenant, body));
    return [follower.follow(), answering, reportExpiry(context)];
  }).finally(() => {
    service.metrics.indexes.delete(requestIndex);
    requestIndex.close();
    mandates.close();
  });
}
