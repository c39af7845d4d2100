/** Connects to Redis, and checks that it can serve as the state store. */

import { isIP } from "node:net";
import type { SecureContext } from "node:tls";
import { messageOf } from "@headgate/common/errors";
import { Redis } from "ioredis";
import type { Logger } from "pino";
import type { StateStore } from "./port.ts";
import { RedisState, SCRIPTS } from "./redis.ts";

/**
 * The commands that the store runs on its key, also inside scripts. Each has just enough arguments to be well formed.
 */
const KEY_COMMANDS = [["hget", "f"], ["hmget", "f"], ["hset", "f", "v"], ["hdel", "f"], ["hscan", "0"], ["unlink"]];

/** Lists the commands that the user's ACL denies. Before Redis 7 a script cannot ask this, and it lists none. */
const DENIED_COMMANDS = `
local denied = {}
for _, words in ipairs(redis.acl_check_cmd and cjson.decode(ARGV[1]) or {}) do
  if not redis.acl_check_cmd(unpack(words)) then table.insert(denied, words[1]) end
end
return table.concat(denied, ' +')`;

export type RedisOptions = {
  /** With the user and password, if any. */
  readonly url: string;
  /** For a rediss:// URL. Without it, Node's own authorities are trusted. */
  readonly tls?: SecureContext | undefined;
  readonly keyPrefix: string;
  readonly logger: Logger;
};

/** The fields of INFO, which managed services allow where they disable CONFIG. */
export type RedisInfo = Readonly<Record<string, string | undefined>>;

/** Connects, and refuses a Redis that is a replica or that may evict keys. */
export async function openRedisStore(options: RedisOptions): Promise<StateStore> {
  const { redis, info } = await connect(options);
  const problem = whyUnusable(info);
  if (problem) {
    redis.disconnect();
    throw new Error(problem);
  }
  return {
    partition: (partition) => new RedisState(redis, hashOf(options, partition)),
    close: async () => redis.disconnect(),
  };
}

function whyUnusable({ role, maxmemory_policy: policy }: RedisInfo): string | null {
  if (role !== "master") return "this Redis is a replica, and Headgate needs the primary";
  return policy === "noeviction" ? null : `Redis has maxmemory-policy ${policy}, and Headgate needs noeviction`;
}

/** Connects as a decider would, and writes nothing. */
export async function inspectRedis(options: RedisOptions): Promise<RedisInfo> {
  const { redis, info } = await connect(options);
  redis.disconnect();
  return info;
}

function hashOf({ keyPrefix }: RedisOptions, partition: number): string {
  return `headgate:${keyPrefix}state:${partition}`;
}

async function connect(options: RedisOptions): Promise<{ redis: Redis; info: RedisInfo }> {
  const { protocol, host, hostname } = new URL(options.url);
  const servername = isIP(hostname.replace(/^\[|\]$/g, "")) ? undefined : hostname;
  const isTls = protocol === "rediss:";
  const redis = new Redis(options.url, {
    ...(isTls && { tls: { secureContext: options.tls, servername, rejectUnauthorized: true } }),
    lazyConnect: true,
    commandTimeout: 10_000,
    // A command that is queued or sent again after a reconnect would break the order that the port promises.
    enableOfflineQueue: false,
    autoResendUnfulfilledCommands: false,
    maxRetriesPerRequest: 0,
    retryStrategy: () => 250,
    // After a failover the name leads to the new primary, but an open connection stays with the old.
    reconnectOnError: ({ message }) => message.includes("READONLY"),
    scripts: SCRIPTS,
  });
  // Keep only the reason. The error of a refused login also holds the command, with the password.
  const reasons: string[] = [];
  const noteReason = (error: unknown) => reasons.push(reasonFor(error, isTls));
  redis.on("error", noteReason);
  try {
    await redis.connect();
    // The client goes on in database 0 if its own choice is refused.
    if (redis.options.db) await redis.select(redis.options.db);
    const lines = (await redis.info()).matchAll(/^(\w+):(.*)$/gm);
    await refuseDeniedCommands(redis, hashOf(options, 0));
    logOutages(redis.off("error", noteReason), isTls, options.logger);
    return { redis, info: Object.fromEntries(Array.from(lines, ([, name, value]) => [name, value])) };
  } catch (error) {
    redis.disconnect();
    throw new Error(`cannot use Redis at ${host}: ${reasons[0] ?? reasonFor(error, isTls)}`);
  }
}

/** Logs each new reason for an outage once, and not at every attempt to reconnect. */
function logOutages(redis: Redis, isTls: boolean, logger: Logger): void {
  let logged: string | undefined;
  redis.on("ready", () => {
    logged = undefined;
  });
  redis.on("error", (error: Error) => {
    const reason = reasonFor(error, isTls);
    if (reason !== logged) logger.warn({ reason }, "cannot reach Redis");
    logged = reason;
  });
}

/** This is checked at the start, because later a refused command would only look like an outage. */
async function refuseDeniedCommands(redis: Redis, hash: string): Promise<void> {
  const commands = [["evalsha", "sha", "0"], ...KEY_COMMANDS.map(([name, ...rest]) => [name, hash, ...rest])];
  const denied = await redis.eval(DENIED_COMMANDS, 0, JSON.stringify(commands));
  if (denied) throw new Error(`its ACL does not allow +${denied} on ${hash}`);
}

function reasonFor(error: unknown, isTls: boolean): string {
  const message = messageOf(error);
  const code = error instanceof Error && "code" in error ? String(error.code) : "";
  if (/ALERT.*(CERTIFICATE|UNKNOWN_CA)/.test(code)) return `it wants a client certificate that it trusts (${code})`;
  if (/CERT|UNABLE_TO_VERIFY/.test(code)) return `its certificate is not trusted: ${message}`;
  if (isTls && /ETIMEDOUT|ECONNRESET|WRONG_VERSION/.test(code))
    return `the TLS handshake failed (${code}). It may want a client certificate, and a plain port needs redis://`;
  if (/ECONNRESET|Connection is closed/.test(message) && !isTls) return "it hung up. A port with TLS needs rediss://";
  return message;
}
