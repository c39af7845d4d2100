/** Doctor's checks of Redis: that it answers, is a primary, has free memory, and evicts nothing. */

import { messageOf } from "@headgate/common/errors";
import { inspectRedis, type RedisInfo } from "@headgate/decider/redis";
import type { Logger } from "pino";
import type { Config } from "../config/config.ts";
import { type Finding, fail, ok, orOk, skip, warn } from "./finding.ts";

const FULL_SHARE = 0.8;

export async function checkRedis({ redisUrl: url, redisTls: tls, layout }: Config, logger: Logger): Promise<Finding[]> {
  if (url === undefined) return [skip("redis", "no Redis is named", "Set HEADGATE_REDIS_URL, as a decider has it")];
  let info: RedisInfo;
  try {
    info = await inspectRedis({ url, tls, keyPrefix: layout.topicPrefix, logger });
  } catch (error) {
    const fix = "Check HEADGATE_REDIS_URL, the login and certificates, and the user's ACL in docs/operations.md";
    return [fail("redis", messageOf(error), fix)];
  }
  const answers = `${info.redis_version} answers at ${new URL(url).host}`;
  return [...orOk(findProblems(info), "redis", answers), checkEviction(info)];
}

function findProblems({ role, maxmemory, used_memory }: RedisInfo): Finding[] {
  const findings: Finding[] = [];
  if (role !== "master") findings.push(fail("redis", "this is a replica", "Point HEADGATE_REDIS_URL at the primary"));
  const share = Number(used_memory) / Number(maxmemory);
  if (Number(maxmemory) > 0 && share > FULL_SHARE) {
    const found = `it uses ${Math.round(100 * share)}% of maxmemory, and deciding stops when it is full`;
    findings.push((share >= 1 ? fail : warn)("redis", found, "Raise maxmemory, or shorten session_ttl_seconds"));
  }
  return findings;
}

function checkEviction({ maxmemory_policy: policy }: RedisInfo): Finding {
  if (policy === "noeviction") return ok("eviction", "maxmemory-policy is noeviction");
  const fix = "redis-cli CONFIG SET maxmemory-policy noeviction, and put the same in redis.conf";
  return fail("eviction", `maxmemory-policy is ${policy}, under which a decider does not start`, fix);
}
