import { adviceOf, registryRefusal } from "@headgate/engine";
import type { Verdict } from "@headgate/schemas";
import type { Front } from "../parts.ts";

type Caller = { readonly tenant: string; readonly agent: string; readonly role: string | null };

/** For a call outside the gateway. Of a rule's safe alternatives, it names those that the caller may use. */
export function adviceTo({ stream }: Front, { tenant, agent, role }: Caller, verdict: Verdict): string | null {
  if (verdict.allowed) return null;
  const state = stream.control.of(tenant);
  const alternatives = verdict.flow?.violations[0]?.safeAlternatives ?? [];
  return adviceOf(
    verdict,
    alternatives.filter((tool) => registryRefusal(agent, role, tool, state) === null),
  );
}
