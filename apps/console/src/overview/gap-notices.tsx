/** Notices about gaps in a policy's protection that no decision would reveal. */

import { enforcementGap } from "../policy/enforcement-gap.ts";
import { failsOpen } from "../policy/mode.tsx";
import type { ActivePolicy } from "../policy/queries.ts";
import { urls } from "../shell/urls.ts";
import { ButtonLink } from "../ui/button.tsx";
import { Notice } from "../ui/states.tsx";
import { CodeNames, pluralize } from "../ui/text.tsx";
import type { Status } from "./queries.ts";

const AGENTS_NAMED_MAX = 10;
const LIST = new Intl.ListFormat("en-GB");

const OUTPUT_USES: Record<Status["outputs"]["needed_for"][number], string> = {
  tags: "rules on tags",
  tag_classifications: "tags that raise a classification",
  trusted_fields: "trusted fields",
  origins: "tracing values to untrusted text",
  resources: "labels that depend on a result",
  stores: "stored items that a result names",
};

export function FailOpenNotice({ enforcement }: { readonly enforcement: ActivePolicy }) {
  return (
    enforcementGap(enforcement) === null &&
    failsOpen(enforcement.saved.policy) && (
      <Notice tone="caution" action={<ButtonLink to={urls.policy}>Go to the policy</ButtonLink>}>
        <b>The policy fails open.</b> In an outage, calls that it forbids go ahead. Set <code>fail_closed</code> to true
        to block them.
      </Notice>
    )
  );
}

export function MissingOutputsNotice({ outputs: { needed_for, never_reported_by: agents } }: Pick<Status, "outputs">) {
  if (agents.length === 0) return null;
  return (
    <Notice tone="caution">
      <b>{pluralize(agents.length, "agent has", "agents have")} never reported an output:</b>{" "}
      <CodeNames names={agents.slice(0, AGENTS_NAMED_MAX)} />
      {agents.length > AGENTS_NAMED_MAX && ` and ${pluralize(agents.length - AGENTS_NAMED_MAX, "other")}`}. The policy
      needs outputs for {LIST.format(needed_for.map((use) => OUTPUT_USES[use]))}. Send each tool's output to{" "}
      <code>/v1/shield/tool/output</code>.
    </Notice>
  );
}
