/** The query hook for the agent registry. */

import { useQuery } from "@tanstack/react-query";
import { api, type Schemas } from "../../api/client.ts";

export type Agent = Schemas["Agent"];

export const AGENT = "/v1/agents/registry/{agent_id}";

export function useAgents() {
  return useQuery({
    queryKey: ["settings", "agents"],
    queryFn: async ({ signal }) => {
      const { agents } = await api.GET("/v1/agents/registry", { signal });
      return Object.values(agents).sort((a, b) => a.agent_id.localeCompare(b.agent_id));
    },
  });
}
