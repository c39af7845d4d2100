/** The findings that `headgate doctor` reports, and the functions that make them. */

/** The name of a check, as doctor prints it. */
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

/**
 * The result of a check. `fail` means that Headgate will not start, or may break a promise. `warn` means that it works,
 * at a risk. `skip` means that the check could not be made.
 */
export type Finding = {
  readonly check: Check;
  readonly status: "ok" | "skip" | "warn" | "fail";
  readonly found: string;
  /** How to fix it. */
  readonly mend: string | null;
};

const findingWith =
  (status: Finding["status"]) =>
  (check: Check, found: string, fix: string): Finding => ({ check, status, found, mend: fix });

export const fail = findingWith("fail");
export const warn = findingWith("warn");
export const skip = findingWith("skip");

export function ok(check: Check, found: string): Finding {
  return { check, status: "ok", found, mend: null };
}

/** Gives the problems, or one `ok` finding if there are none. */
export function orOk(problems: readonly Finding[], check: Check, found: string): Finding[] {
  return problems.length > 0 ? [...problems] : [ok(check, found)];
}

/** Joins up to three names. A longer list is cut to two, with a count of the rest. */
export function abbreviateList(names: readonly string[]): string {
  return names.length <= 3 ? names.join(", ") : `${names.slice(0, 2).join(", ")} and ${names.length - 2} more`;
}
