/** Inspects the arguments of a held call for anything that could mislead its approver. */

import { flattenJson, type JsonEntry, keysOf } from "./flatten-json.ts";
import { findHosts, type Host, isSuspect } from "./hosts.ts";
import { hidesCharacters, splitSegments } from "./segments.ts";

/** What an approver is warned about. It covers all of the arguments, even those that are not yet shown on the page. */
export type Inspection = {
  readonly entries: readonly JsonEntry[];
  readonly hosts: readonly Host[];
  readonly hasAllHosts: boolean;
  readonly suspectHosts: number;
  readonly hiddenCount: number;
  readonly paddingCount: number;
};

export function inspectArguments(json: string, resource: string | null, policyDomains: readonly string[]): Inspection {
  const entries = json === "{}" ? [] : flattenJson(json);
  const values = entries.filter(({ isString }) => isString).map(({ text }) => text);
  const texts = [resource ?? "", ...values, ...keysOf(entries)];
  let [hiddenCount, paddingCount] = [0, 0];
  for (const text of texts) {
    for (const segment of splitSegments(text)) {
      if (hidesCharacters(segment)) hiddenCount++;
      else if (segment.kind !== "plain") paddingCount++;
    }
  }
  const { hosts, isComplete } = findHosts(texts, policyDomains);
  const suspectHosts = hosts.filter(isSuspect).length;
  return { entries, hosts, hasAllHosts: isComplete, suspectHosts, hiddenCount, paddingCount };
}
