import { isDeepStrictEqual } from "node:util";
import { isAllowedAgainstPolicy } from "./calls.ts";
import type { AuditEvent } from "./event.ts";
import { compileFilter, type SinkFilter } from "./filter.ts";

/** What is stored for a Slack sink that is saved with no filter. */
export const DEFAULT_SLACK_FILTER: SinkFilter = { kinds: ["approval"], actions: ["requested"] };

/** The people who are asked for approvals also hear of a call that went ahead against the policy in an outage. */
export function compileSlackFilter(filter: SinkFilter): (event: AuditEvent) => boolean {
  const passes = compileFilter(filter);
  if (!isDeepStrictEqual(filter, DEFAULT_SLACK_FILTER)) return passes;
  return (event) => passes(event) || isAllowedAgainstPolicy(event);
}
