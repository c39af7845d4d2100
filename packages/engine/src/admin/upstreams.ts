/** Sets and removes the MCP servers behind the gateway's routes. */

import type { BodyOf, Outcome } from "@headgate/schemas";
import { type Draft, rejected } from "../state/draft.ts";
import { audited } from "./audit.ts";

export function setUpstream({ route, upstream }: BodyOf<"UpstreamSet">, draft: Draft): Outcome {
  const exists = draft.read("Upstream", route) !== undefined;
  if (!upstream && !exists) return rejected("not_found", `Route '${route}' not found`);
  if (upstream) draft.put(route, { ...upstream, kind: "Upstream" });
  else draft.remove("Upstream", route);
  const action = !upstream ? "upstream.remove" : exists ? "upstream.update" : "upstream.create";
  return audited(draft, { action, target: route });
}
