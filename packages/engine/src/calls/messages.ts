/** Words the messages that explain a violation. */

import type { Destination, Flow, Source, Violation } from "@headgate/schemas";
import { stateLimits } from "../limits.ts";

const WORDS = {
  allow: { does: "allowed", would: "allow" },
  warn: { does: "flagged", would: "flag" },
  require_approval: { does: "requires approval", would: "require approval" },
  block: { does: "blocked", would: "block" },
} as const;

const ORIGINS = {
  prompt: "came from the user",
  trusted: "came from a trusted source",
  untrusted: "came from untrusted text",
  nowhere: "came from nothing that the session was given",
  unknown: "could not be traced to the user or a trusted source",
} as const;

/** The message for one violation: the rule's own, or else one that says what would have gone where. */
export function findingMessage(violation: Violation, destination: Destination): string {
  const { ruleMessage, action, ruleId, origins } = violation;
  if (ruleMessage !== "") return ruleMessage;
  const traced = origins.map(({ param, origin }) => `; a value in ${param} ${ORIGINS[origin ?? "unknown"]}`);
  return `Cross-app flow ${WORDS[action].does} by rule '${ruleId}': ${describeFlow(violation, destination)}${traced.join("")}`;
}

function describeFlow({ sources: [first], sourceCount, description }: Violation, destination: Destination): string {
  const to = describeDestination(destination);
  if (sourceCount === 0) return `this call to ${to} may not be made${description && ` (${description})`}`;
  const isOnlyUntrusted = first?.isUntrusted && first.classification === null && first.tags.length === 0;
  if (isOnlyUntrusted) return `this call to ${to} follows ${describeSource(first)}`;
  return `${first ? describeSource(first) : "data"} may not be sent to ${to}`;
}

/** The same message under a policy in monitor mode. */
export function monitorMessage(violation: Violation, destination: Destination): string {
  return `[monitor] would ${WORDS[violation.action].would}: ${findingMessage(violation, destination)}`;
}

/** One line for each of a violation's newest sources, in the form `source -> destination`. */
export function lineageLines({ violations, destination }: Pick<Flow, "violations" | "destination">): string[] {
  const to = describeDestination(destination);
  return violations.flatMap(({ sources }) =>
    sources.slice(0, stateLimits.lineageSourcesMax).map((source) => `${describeSource(source)} -> ${to}`),
  );
}

function describeSource({ classification, tags, isUntrusted, apps, tool, scope }: Source): string {
  if (scope === "reference") return `a reference from ${tool} with the ancestry [${tags.join(", ")}]`;
  const tagList = tags.length > 0 ? ` [${tags.join(", ")}]` : "";
  const labels = [isUntrusted && "untrusted", classification ?? (tags.length > 0 && "tagged")]
    .filter(Boolean)
    .join(" ");
  const from = scope === "call" ? "that the call itself passes on" : `from ${apps.join(", ") || "unclassified tool"}`;
  return `${labels}${tagList} data ${from} (${tool})`;
}

function describeDestination({ apps, tool, exposure }: Destination): string {
  return `${apps.join(", ") || "an unclassified tool"} (${tool}, ${exposure} destination)`;
}
