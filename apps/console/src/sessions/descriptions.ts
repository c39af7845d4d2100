/** Describes the nodes of the lineage graph in words, for screen readers and for the panel of the selected node. */
import { badgeOf, SCOPES } from "../decisions/event-text.ts";
import { formatNumber, pluralize } from "../ui/text.tsx";
import type { Link, Node, ReadNode, RuleNode } from "./lineage.ts";

const NAMED_MAX = 4;

const GONE = { cleared: "Cleared", dismissed: "Finding dismissed", dropped: "No longer held" };
const WHY_GONE = {
  cleared: "The session has been cleared since.",
  dismissed: "Its finding has been dismissed since.",
  dropped: "It has expired, has been merged into earlier reads, or has other labels now.",
};
const WHY_ELSEWHERE = {
  session: null,
  principal: "The agent or its user carries this read from session to session. Clearing this session leaves it.",
  reference: "The call passed on a reference, whose ancestry has these labels.",
  call: "The call sends an item that has these labels. Another session may have stored it.",
};

export function readNote({ gone, read }: ReadNode): string | null {
  return gone ? GONE[gone] : SCOPES[read.scope];
}

export function ruleNote({ isGuardrail, calls, withNoRead, withUnknownReads }: RuleNode): string | null {
  if (isGuardrail) return "Not a flow rule";
  return withNoRead === calls ? "Needed no read" : withUnknownReads === calls ? "Reads not recorded" : null;
}

function listed(lead: string, links: readonly Link[], end: "from" | "to"): string | null {
  if (links.length === 0) return null;
  const names = links
    .toSorted((a, b) => b.calls - a.calls)
    .slice(0, NAMED_MAX)
    .map((link) => {
      const node = link[end];
      const action = node.column === "outcome" && badgeOf(node.pattern).label.toLowerCase();
      return link.calls > 0
        ? `${node.name} (${action ? `${formatNumber(link.calls)} ${action}` : pluralize(link.calls, "call")})`
        : node.name;
    });
  const more = links.length - names.length;
  return `${lead} ${names.join(", ")}${more > 0 ? ` and ${formatNumber(more)} more` : ""}.`;
}

function sentencesOf(node: Node, inward: readonly Link[], outward: readonly Link[]) {
  switch (node.column) {
    case "app":
      return [listed("Read through", outward, "to")];
    case "read":
      return [
        node.read.apps.length > 0 && listed("From", inward, "from"),
        listed("Set off", outward, "to") ?? "No decision names it.",
        node.gone ? WHY_GONE[node.gone] : WHY_ELSEWHERE[node.read.scope],
        node.records[0]?.evidence === "merged" && "It stands for the oldest reads, and has all their labels.",
      ];
    case "rule":
      return [
        listed("Set off by", inward, "from"),
        listed("Fired on", outward, "to"),
        node.withNoRead > 0 && `It needed no read on ${pluralize(node.withNoRead, "call")}.`,
        node.withUnknownReads > 0 &&
          `On ${pluralize(node.withUnknownReads, "call")} another rule came first, so its reads are not recorded.`,
      ];
    case "outcome": {
      const lead = node.pattern.isApproved ? "Approved under" : `${badgeOf(node.pattern).label} by`;
      const rules = (isDecisive: boolean) => inward.filter((link) => link.isDecisive === isDecisive);
      return [listed(lead, rules(true), "from"), listed("Also fired:", rules(false), "from")];
    }
  }
}

export function createDescriber(links: readonly Link[]): (node: Node) => string {
  const [inward, outward] = [new Map<Node, Link[]>(), new Map<Node, Link[]>()];
  for (const link of links) {
    inward.get(link.to)?.push(link) ?? inward.set(link.to, [link]);
    outward.get(link.from)?.push(link) ?? outward.set(link.from, [link]);
  }
  return (node) =>
    sentencesOf(node, inward.get(node) ?? [], outward.get(node) ?? [])
      .filter(Boolean)
      .join(" ");
}
