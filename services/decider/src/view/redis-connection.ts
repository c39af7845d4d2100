import { Redis } from "ioredis";
import type { Logger } from "pino";
import type { StateStore } from "./port.ts";
import { RedisView, SCRIPTS } from "./redis.ts";

export type RedisOptions = { readonly url: string; readonly keyPrefix: string; readonly logger: Logger };

export async function openRedisStore({ url, keyPrefix, logger }: RedisOptions): Promise<StateStore> {
  const redis = new Redis(url, {
    lazyConnect: true,
    commandTimeout: 10_000,
    // A command that is queued or sent again after a reconnect would break the order that the port promises.
    enableOfflineQueue: false,
    autoResendUnfulfilledCommands: false,
    maxRetriesPerRequest: 0,
    retryStrategy: () => 250,
    scripts: SCRIPTS,
  });
  let lastError: Error | undefined;
  redis.on("ready", () => {
    lastError = undefined;
  });
  redis.on("error", (error: Error) => {
    if (error.message !== lastError?.message) logger.warn({ err: error }, "cannot reach Redis");
    lastError = error;
  });
  try {
    await redis.connect();
    await refuseEviction(redis);
  } catch (error) {
    redis.disconnect();
    throw lastError ? new Error(`cannot use Redis at ${new URL(url).host}: ${lastError.message}`) : error;
  }
  return {
    view: (partition) => new RedisView(redis, `headgate:${keyPrefix}state:${partition}`),
    close: async () => redis.disconnect(),
  };
}

// INFO, because managed services often disable CONFIG.
async function refuseEviction(redis: Redis): Promise<void> {
  const policy = /^maxmemory_policy:(\S+)/m.exec(await redis.info("memory"))?.[1];
  if (policy !== "noeviction") throw new Error(`Redis has maxmemory-policy ${policy}, and Headgate needs noeviction`);
}
