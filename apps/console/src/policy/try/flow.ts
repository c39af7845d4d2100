/** A session to simulate, as the user typed it, and the request body that is made from it. */
import type { Policy } from "../queries.ts";

export type Call = { readonly tool: string; readonly route: string; readonly arguments: string };
export type Read = Call & { readonly tags: string };
export type Flow = {
  readonly reads: readonly Read[];
  readonly call: Call;
  readonly prompt: string;
  readonly agent: string;
};

export const NO_READ: Read = { tool: "", route: "", arguments: "", tags: "" };
export const NO_FLOW: Flow = { reads: [NO_READ], call: { tool: "", route: "", arguments: "" }, prompt: "", agent: "" };

/** Builds the JSON body. Arguments go in as typed, because parsing would round a long id and hide a duplicate key. */
export function buildRequestBody({ reads, call, prompt, agent }: Flow, policy: Policy): string {
  const sources = reads.flatMap((read, index) => {
    if (Object.values(read).every((text) => text.trim() === "")) return [];
    const tags = read.tags
      .split(",")
      .map((tag) => tag.trim())
      .filter(Boolean);
    return `{${serializeCall(read, `Read ${index + 1}`)},"tags":${JSON.stringify(tags)}}`;
  });
  const rest = JSON.stringify({ policy, prompt: prompt || null, agent_key: agent.trim() || null });
  return `{${serializeCall(call, "The call")},"sources":[${sources.join(",")}],${rest.slice(1)}`;
}

function serializeCall({ tool, route, arguments: typed }: Call, label: string): string {
  if (tool.trim() === "") throw new Error(`${label} needs a tool.`);
  const json = typed.trim() || "{}";
  try {
    JSON.parse(json);
  } catch (error) {
    throw new Error(`${label} has arguments that are not JSON: ${error instanceof Error ? error.message : error}`);
  }
  if (!json.startsWith("{"))
    throw new Error(`${label} needs a JSON object as its arguments, as in {"to": "a@b.example"}.`);
  return `"tool_name":${JSON.stringify(tool.trim())},"route":${JSON.stringify(route.trim() || null)},"tool_params":${json}`;
}
