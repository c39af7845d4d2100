import { api, ask, type Schemas } from "../../api/client.ts";

export type Upstream = Schemas["Upstream"];

export const UPSTREAMS = "/v1/tenant/me/mcp-gateway/upstreams";

export async function listUpstreams(signal?: AbortSignal): Promise<readonly Upstream[]> {
  return (await ask(api.GET(UPSTREAMS, { signal }))).upstreams;
}
