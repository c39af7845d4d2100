import type { EventBody, ToolEvent, ToolUse } from "@headgate/schemas";
import { sessionHolder } from "./lineage/holders.ts";
import { entityKey } from "./state/entities.ts";

/**
 * The entities worth loading for a whole batch at once: those that differ from event to event. What else a decision
 * reads depends on the state, so the caller loads what `decide` turns out to ask for, and decides again.
 */
export function needs({ origin, body }: ToolEvent): string[] {
  if (body.kind === "CapabilityPresented") return [entityKey(origin.tenant, "Capability", body.id)];
  const session = useOf(body)?.session ?? null;
  const keys = session === null ? [] : [entityKey(origin.tenant, "Lineage", sessionHolder(session))];
  const issued = "output" in body ? (body.output.settlement?.references ?? []) : [];
  return keys.concat(issued.map(({ id }) => entityKey(origin.tenant, "Reference", id)));
}

function useOf(body: EventBody): ToolUse | undefined {
  if ("call" in body) return body.call.use;
  return "output" in body ? body.output.use : undefined;
}
