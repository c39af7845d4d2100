/** The routes for the shadow policy, which is tried on live calls without affecting their verdicts. */

import { reportSchema } from "@headgate/replay";
import type { Decision, StateOf } from "@headgate/schemas";
import { z } from "zod";
import type { Front } from "../../front.ts";
import { type Api, epochSeconds, FLOW_CONTROL, names, responses, seconds, spec } from "../../http/schemas.ts";
import { accepted, Refusal } from "../../refusal.ts";
import {
  noteOn,
  policyBody,
  policySchema,
  requireStoredPolicy,
  requireValidPolicy,
  savedSchema,
} from "../policy/routes.ts";
import { ask, unpackReport } from "../queries.ts";
import { enforce } from "./routes.ts";

const SHADOW = `${FLOW_CONTROL}/shadow`;

const shadowId = z.int().min(1).describe("The shadow policy's id, which changes each time one is set.");
const shadowSchema = z.object({
  tenant_id: z.string(),
  id: shadowId,
  set_at: epochSeconds,
  enforce: z.boolean(),
  policy_version: z.int().describe("The version of the policy that was in force when the shadow was set."),
  policy: policySchema,
});

function showShadow(tenant: string, shadow: Omit<StateOf<"Shadow">, "kind">): z.infer<typeof shadowSchema> {
  const { sequence, setAtMs, isEnforced, policyVersion, document } = shadow;
  return {
    tenant_id: tenant,
    id: sequence,
    set_at: seconds(setAtMs),
    enforce: isEnforced,
    policy_version: policyVersion,
    policy: JSON.parse(document),
  };
}

function policySavedBy({ changes }: Decision): StateOf<"PolicyVersion"> {
  for (const { change } of changes) {
    if (change.kind === "Replaced" && change.state.kind === "PolicyVersion") return change.state;
  }
  throw new Error("a promotion saved no policy");
}

export function shadowRoutes(api: Api, front: Front): void {
  const { stream } = front;

  const setSpec = spec("Set a shadow policy, which is tried on live calls without affecting them.", "admin", {
    body: z.strictObject({ policy: policyBody, enforce }),
    response: responses(shadowSchema.extend({ warnings: names })),
  });
  api.put(SHADOW, setSpec, async ({ sender, body }) => {
    const { policy, warnings } = await requireValidPolicy(front, sender, body.policy);
    const shadow = { document: JSON.stringify(policy), isEnforced: body.enforce };
    const decision = accepted(await stream.submit(sender, { kind: "ShadowSet", ...shadow }));
    const { sequence, atMs: setAtMs, policyVersion } = decision;
    return { ...showShadow(sender.tenant, { ...shadow, sequence, setAtMs, policyVersion }), warnings };
  });

  const reported = shadowSchema.extend({
    caught_up: z.boolean().describe("This is false while the report lacks calls that were made before this request."),
    report: reportSchema,
  });
  const getSpec = spec("Get the shadow policy and its report.", "admin", { response: responses(reported) });
  api.get(SHADOW, getSpec, async ({ sender: { tenant } }) => {
    const shadow = stream.control.of(tenant).read("Shadow");
    if (!shadow) throw new Refusal(404, "There is no shadow policy");
    const found = await ask(front, tenant, { kind: "ShowShadow" }, "ShadowFound", "The shadow policy");
    if (found.sequence !== shadow.sequence) throw new Refusal(409, "The shadow has just been replaced. Ask again.");
    if (!found.report) throw new Refusal(503, `The shadow policy failed, and is starting again: ${found.error}`);
    const report = await unpackReport(front, tenant, found.report);
    return { ...showShadow(tenant, shadow), caught_up: found.hasCaughtUp, report };
  });

  const deleted = z.object({ tenant_id: z.string(), deleted: z.boolean() });
  const removeSpec = spec("Remove the shadow policy.", "admin", { response: responses(deleted) });
  api.delete(SHADOW, removeSpec, async ({ sender }) => {
    const { outcome } = accepted(await stream.submit(sender, { kind: "ShadowSet", document: null, isEnforced: false }));
    return { tenant_id: sender.tenant, deleted: outcome.kind === "ActionAudited" };
  });

  const promoteSpec = spec("Make the shadow policy the real policy, and remove the shadow.", "admin", {
    body: z
      .strictObject({
        id: shadowId.nullish().describe("If set, the request gets 409 unless the shadow has this id."),
        force: z
          .boolean()
          .optional()
          .describe("Without this, the request gets 409 if the policy has changed since the shadow was set."),
      })
      .optional(),
    response: responses(savedSchema),
  });
  api.post(`${SHADOW}/promote`, promoteSpec, async ({ sender, body }) => {
    const promotion = { sequence: body?.id ?? null, isForced: body?.force ?? false };
    const decision = accepted(await stream.submit(sender, { kind: "ShadowPromoted", ...promotion }));
    const { version, document } = policySavedBy(decision);
    const { policy, warnings } = requireStoredPolicy(document);
    return { tenant_id: sender.tenant, version, policy, warnings, note: noteOn(policy) };
  });
}
