export type Check =
  | "settings"
  | "kafka"
  | "log"
  | "files"
  | "policies"
  | "topics"
  | "partitions"
  | "retention"
  | "replication"
  | "redis"
  | "eviction"
  | "keyring"
  | "sealing-keys"
  | "api-keys";

/** `fail`: Headgate will not start, or may break a promise. `warn`: it works, at a risk. `skip`: it could not be seen. */
export type Finding = {
  readonly check: Check;
  readonly status: "ok" | "skip" | "warn" | "fail";
  readonly found: string;
  readonly mend: string | null;
};

const trouble =
  (status: Finding["status"]) =>
  (check: Check, found: string, mend: string): Finding => ({ check, status, found, mend });

export const fail = trouble("fail");
export const warn = trouble("warn");
export const skip = trouble("skip");

export function ok(check: Check, found: string): Finding {
  return { check, status: "ok", found, mend: null };
}

export function orOk(troubles: readonly Finding[], check: Check, found: string): Finding[] {
  return troubles.length > 0 ? [...troubles] : [ok(check, found)];
}

export function listed(names: readonly string[]): string {
  return names.length <= 3 ? names.join(", ") : `${names.slice(0, 2).join(", ")} and ${names.length - 2} more`;
}
