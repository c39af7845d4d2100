import { type BodyOf, formatEventId, type Outcome } from "@headgate/schemas";
import { UNSCANNED_TAG } from "../policy/index.ts";
import { settle } from "../references/settlement.ts";
import type { Draft } from "../state/draft.ts";
import type { PolicyInForce } from "../state/in-force.ts";
import { wasSeen } from "../state/seen.ts";
import { remember } from "./holders.ts";

export function recordScan({ output, tags }: BodyOf<"OutputScanned">, draft: Draft, policy: PolicyInForce): Outcome {
  settle(output, draft, policy);
  const observation = { evidence: "observed", tags, inputSources: [], awaitedScan: null } as const;
  remember(draft, output.use, observation, policy, formatEventId(draft.origin.id));
  return { kind: "OutputRecorded", use: output.use, tags };
}

export function recordOverdue({ output, scan }: BodyOf<"OutputOverdue">, draft: Draft, policy: PolicyInForce): Outcome {
  if (wasSeen(draft, scan)) return { kind: "NothingChanged" };
  settle(output, draft, policy);
  const tags = [UNSCANNED_TAG];
  remember(
    draft,
    output.use,
    { evidence: "observed", tags, inputSources: [], awaitedScan: formatEventId(scan) },
    policy,
  );
  return { kind: "OutputRecorded", use: output.use, tags };
}
