/** Tells the decider which entities to load before it decides a batch of events. */

import type { EventBody, ToolEvent, ToolUse } from "@headgate/schemas";
import { sessionOwner } from "./lineage/owners.ts";
import { originsId, writtenId } from "./provenance/recording.ts";
import { entityKey } from "./state/entities.ts";

/**
 * The entities worth loading for a whole batch at once: those that differ from event to event. What else a decision
 * reads depends on the state, so the caller loads what `decide` turns out to ask for, and decides again.
 */
export function needs({ metadata, body }: ToolEvent): string[] {
  if (body.kind === "CapabilityPresented") return [entityKey(metadata.tenant, "Capability", body.id)];
  if (body.kind === "PromptGiven") return originsKeys(metadata.tenant, body.session);
  const session = useOf(body)?.session ?? null;
  const keys = session === null ? [] : [entityKey(metadata.tenant, "Lineage", sessionOwner(session))];
  if (session !== null && usesOrigins(body)) keys.push(...originsKeys(metadata.tenant, session));
  const issued = "output" in body ? (body.output.completion?.references ?? []) : [];
  for (const { id } of issued) keys.push(entityKey(metadata.tenant, "Reference", id));
  return keys;
}

function originsKeys(tenant: string, session: string): string[] {
  return [originsId(session), writtenId(session)].map((id) => entityKey(tenant, "Origins", id));
}

function usesOrigins(body: EventBody): boolean {
  if (body.kind === "OutputScanned") return Boolean(body.findings?.written);
  return "call" in body && (body.call.assessment?.findings?.traced.length ?? 0) > 0;
}

function useOf(body: EventBody): ToolUse | undefined {
  if ("call" in body) return body.call.use;
  return "output" in body ? body.output.use : undefined;
}
