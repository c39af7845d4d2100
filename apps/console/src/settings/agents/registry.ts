import { useQuery } from "@tanstack/react-query";
import { api, ask, type Schemas } from "../../api/client.ts";

export type Agent = Schemas["Agent"];

export const AGENTS_KEY = ["settings", "agents"];

export function useAgents() {
  return useQuery({
    queryKey: AGENTS_KEY,
    queryFn: async ({ signal }) => {
      const { agents } = await ask(api.GET("/v1/agents/registry", { signal }));
      return Object.values(agents).sort((a, b) => a.agent_id.localeCompare(b.agent_id));
    },
  });
}
