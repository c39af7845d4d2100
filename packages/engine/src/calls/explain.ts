import type { Destination, Flow, Source, Violation } from "@headgate/schemas";
import { stateLimits } from "../limits.ts";

const WORDS = {
  allow: { does: "allowed", would: "allow" },
  warn: { does: "flagged", would: "flag" },
  require_approval: { does: "requires approval", would: "require approval" },
  block: { does: "blocked", would: "block" },
} as const;

export function findingMessage({ ruleMessage, action, ruleId, sources }: Violation, destination: Destination): string {
  if (ruleMessage !== "") return ruleMessage;
  const what = sources[0] ? describeSource(sources[0]) : "data";
  return `Cross-app flow ${WORDS[action].does} by rule '${ruleId}': ${what} may not be sent to ${describeDestination(destination)}`;
}

export function monitorMessage(violation: Violation, destination: Destination): string {
  return `[monitor] would ${WORDS[violation.action].would}: ${findingMessage(violation, destination)}`;
}

export function lineageLines({ violations, destination }: Pick<Flow, "violations" | "destination">): string[] {
  const to = describeDestination(destination);
  return violations.flatMap(({ sources }) =>
    sources.slice(0, stateLimits.lineageSourcesMax).map((source) => `${describeSource(source)} -> ${to}`),
  );
}

function describeSource({ classification, tags, apps, tool, scope }: Source): string {
  if (scope === "reference") return `a reference from ${tool} with the ancestry [${tags.join(", ")}]`;
  const tagList = tags.length > 0 ? ` [${tags.join(", ")}]` : "";
  return `${classification ?? "tagged"}${tagList} data from ${apps.join(", ") || "unclassified tool"} (${tool})`;
}

function describeDestination({ apps, tool, exposure }: Destination): string {
  return `${apps.join(", ") || "an unclassified tool"} (${tool}, ${exposure} destination)`;
}
