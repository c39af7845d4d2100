/** The Enforcement tab, which switches the modes of the policy and the tenant, and can remove the policy. */

import { Trash2 } from "lucide-react";
import { useState } from "react";
import { api } from "../api/client.ts";
import { Button, ButtonLink } from "../ui/button.tsx";
import { FormDialog } from "../ui/dialog.tsx";
import { Card, Facts } from "../ui/page.tsx";
import { Notice } from "../ui/states.tsx";
import { announce } from "../ui/toasts.tsx";
import { ChangeDialog } from "./changing/change-dialog.tsx";
import { tabs, usePolicyState } from "./context.ts";
import { enforcementGap } from "./enforcement-gap.ts";
import { ModeBadge, SavedBadge } from "./mode.tsx";
import { FLOW, savePolicy, type Tenant, withReload } from "./queries.ts";

type Mode = Tenant["mode"];

export function EnforcementTab() {
  return (
    <>
      <Effect />
      <div className="columns">
        <PolicyMode />
        <TenantMode />
      </div>
      <Removal />
    </>
  );
}

function Effect() {
  const gap = enforcementGap(usePolicyState());
  return gap ? (
    <Notice tone="caution">
      <b>{gap.headline}</b> {gap.reasons.join(" ")}
    </Notice>
  ) : (
    <Notice tone="good">
      <b>The rules are enforced.</b> They stop calls only while both the policy and the tenant are in enforce mode.
    </Notice>
  );
}

function PolicyMode() {
  const { saved } = usePolicyState();
  const { policy } = saved;
  const [wanted, setWanted] = useState<Mode | null>(null);
  const other = policy?.mode === "monitor" ? "enforce" : "monitor";

  return (
    <Card title="The policy's mode" actions={<SavedBadge saved={saved} />}>
      <Facts
        of={{
          Covers: "The policy's rules alone.",
          "In monitor mode":
            "A call that a rule would stop goes through, and is reported. An agent still needs its registration and its tools.",
          "A change": "Saves a new version of the policy.",
        }}
      />
      <div>
        {policy ? (
          <Button onClick={() => setWanted(other)}>Switch the policy to {other}</Button>
        ) : (
          <ButtonLink to={tabs.editor}>Write a policy</ButtonLink>
        )}
      </div>
      {policy && wanted && (
        <ChangeDialog
          title={`Switch the policy to ${wanted} mode?`}
          submitLabel={`Switch to ${wanted}`}
          next={{ ...policy, mode: wanted }}
          onSubmit={(version) => savePolicy({ ...policy, mode: wanted }, version)}
          onClose={() => setWanted(null)}
        />
      )}
    </Card>
  );
}

function TenantMode() {
  const { tenant } = usePolicyState();
  const [wanted, setWanted] = useState<Mode | null>(null);
  const other = tenant.mode === "monitor" ? "enforce" : "monitor";

  async function save(mode: Mode): Promise<void> {
    await withReload(api.PUT("/v1/tenant/me", { body: { mode } }));
    announce(`The tenant is in ${mode} mode.`);
  }

  return (
    <Card title="The tenant's mode" actions={<ModeBadge mode={tenant.mode} />}>
      <Facts
        of={{
          Covers: "Every guardrail, whatever the policy says.",
          "In monitor mode":
            "Calls go through even from an agent that is not registered, or that does not hold the tool. They are reported.",
          "A change": "Leaves the policy as it is.",
        }}
      />
      <div>
        <Button onClick={() => setWanted(other)}>Switch the tenant to {other}</Button>
      </div>
      {wanted && (
        <FormDialog
          title={`Switch the tenant to ${wanted} mode?`}
          submitLabel={`Switch to ${wanted}`}
          isDangerous={wanted === "monitor"}
          onSubmit={() => save(wanted)}
          onClose={() => setWanted(null)}
        >
          {wanted === "monitor" ? (
            <Notice tone="caution">
              <b>This turns enforcement off for every guardrail.</b> From the next call, what the rules or an agent's
              registration would stop goes through, and is only reported.
            </Notice>
          ) : (
            <p>
              From the next call, an agent is blocked unless it is registered and holds the tool. The rules stop calls
              too, if the policy is in enforce mode.
            </p>
          )}
        </FormDialog>
      )}
    </Card>
  );
}

function Removal() {
  const { saved } = usePolicyState();
  const [isConfirming, setConfirming] = useState(false);

  async function remove(if_version: number): Promise<void> {
    await api.DELETE(`${FLOW}/policy`, { params: { query: { if_version } } });
    announce("The policy is removed.");
  }

  if (!saved.configured && !isConfirming) return null;
  const effect = "No flow will be judged. Its versions are kept, so a rollback brings it back.";
  return (
    <Card title="Remove the policy">
      <p>{effect}</p>
      <div>
        <Button icon={Trash2} onClick={() => setConfirming(true)}>
          Remove the policy
        </Button>
      </div>
      {isConfirming && (
        <ChangeDialog
          title="Remove the policy?"
          submitLabel="Remove"
          next={null}
          onSubmit={remove}
          onClose={() => setConfirming(false)}
        >
          <p>{effect}</p>
        </ChangeDialog>
      )}
    </Card>
  );
}
