/**
 * Starts and stops the front: the service that takes HTTP requests, appends events to the log and waits for their
 * decisions.
 */

import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Topics } from "@headgate/event-store";
import type { Sealer } from "@headgate/sealing";
import type { Logger } from "pino";
import type { Registry } from "prom-client";
import { ensureFirstTenant, type FirstKeys } from "./admin/tenants/first-tenant.ts";
import { openSigner } from "./http/credentials/signed-tokens.ts";
import { RequestLimiter } from "./http/request-limiter.ts";
import { buildServer } from "./http/server.ts";
import { createCloser, drain } from "./http/shutdown.ts";
import { limits } from "./limits.ts";
import { createMetrics } from "./metrics.ts";
import { ROUTES } from "./routes.ts";
import type { FrontSettings } from "./settings.ts";
import { Stream } from "./stream/stream.ts";
import { ThreadPool } from "./threads/pool.ts";

export type { FirstKey, FirstKeys } from "./admin/tenants/first-tenant.ts";

const RETRY_MS = 200;
const CLOSING_GRACE_MS = 20_000;

/** What a front needs in order to start. */
export type FrontParts = Topics & {
  readonly sealer: Sealer;
  readonly settings: FrontSettings;
  readonly registry: Registry;
  /** What /metrics answers with. */
  readonly scrape: () => Promise<string>;
  readonly logger: Logger;
  /** Gives up a start that is still waiting for the log or a decider. */
  readonly signal: AbortSignal;
};

/** A front that is listening. */
export type RunningFront = {
  readonly url: string;
  readonly firstKeys: FirstKeys;
  isDeciding(): Promise<boolean>;
  /** Drains, answers the requests in progress, and then stops. */
  stop(): Promise<void>;
};

/** Starts a front. It resolves once the control state has caught up with the log and the first tenant exists. */
export async function startFront(parts: FrontParts): Promise<RunningFront> {
  const { log, codecs, sealer, settings, registry, scrape, logger, signal } = parts;
  const metrics = createMetrics(registry, (): number => stream.spool.bytes, settings.spoolBytesMax);
  const stream = new Stream({ log, codecs }, settings, metrics, logger);
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const signer = openSigner(stream, settings.keyRotationMs);
  const front = {
    stream,
    sealer,
    signer,
    stopping: stopping.signal,
    longPolls: new RequestLimiter(limits.waitsMax, metrics),
    threads: new ThreadPool(settings.workerFile, logger),
    settings,
    logger,
    metrics,
    scrape,
  };
  let markStarted = (): void => {};
  const started = new Promise<void>((resolve) => {
    markStarted = resolve;
  });
  const server = await buildServer(front, ROUTES, started);
  const close = createCloser(server, CLOSING_GRACE_MS);
  const stop = async (): Promise<void> => {
    markStarted();
    stopping.abort();
    await close();
    await Promise.all([stream.close(), front.threads.close()]);
  };
  try {
    // An empty control state must never be taken for a tenant with no policy.
    while (!(await stream.catchUp()) || !stream.queries.isListening) await sleep(RETRY_MS, undefined, { signal });
    // The port comes before the keys: generated ones are shown once, which a start that then failed could not do.
    const url = await server.listen({ host: settings.host, port: settings.port });
    const firstKeys = await ensureFirstTenant(front, signal);
    markStarted();
    const drainAndStop = () => drain(server, settings.drainMs).then(stop);
    return { url, firstKeys, isDeciding: () => stream.isDeciding(), stop: drainAndStop };
  } catch (error) {
    await stop();
    throw error;
  }
}
