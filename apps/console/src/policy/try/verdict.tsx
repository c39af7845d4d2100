/** Shows the verdict on a simulated call, with the rules and reads behind it. */

import type { ReactNode } from "react";
import type { ResponseBody, Schemas } from "../../api/client.ts";
import { ACTIONS, ActionBadge, ExposureBadge, Labels } from "../../ui/badge.tsx";
import { Facts } from "../../ui/page.tsx";
import { Notice } from "../../ui/states.tsx";
import { CodeNames, Name, NameItems, pluralize } from "../../ui/text.tsx";
import { effectiveMode } from "../mode.tsx";
import type { FLOW, Policy } from "../queries.ts";
import styles from "./try.module.css";

type Result = ResponseBody<`${typeof FLOW}/simulate`, "post">;

export function Verdict({ result, policy }: { readonly result: Result; readonly policy: Policy }) {
  const { destination, decision, recorded_sources: reads, rules_matching_destination: matching } = result;
  const { label, tone } = ACTIONS[decision.action];
  const mode = effectiveMode(policy);
  const quiet = matching.filter((id) => !decision.violations.some(({ rule_id }) => rule_id === id));
  const whyAllowed =
    matching.length === 0
      ? "No rule's destination matches this call."
      : "No rule fires on this call after these reads.";
  return (
    <>
      <div className={styles.verdict} data-tone={tone}>
        <b>{label}</b>
        <Name text={decision.message || whyAllowed} />
      </div>
      {decision.action !== "allow" && mode !== "enforce" && (
        <Notice tone="caution">
          The draft is {mode === "monitor" ? "in monitor mode" : "disabled"}, so a real call would go through.
        </Notice>
      )}
      <Facts
        of={{
          Exposure: <ExposureBadge exposure={destination.exposure} />,
          Apps: destination.apps.length > 0 ? <CodeNames names={destination.apps} /> : "No app matches this tool",
          "Rules that did not fire": quiet.length > 0 && <CodeNames names={quiet} />,
        }}
      />
      {decision.violations.length > 0 && (
        <Part title="Rules that fired">
          {decision.violations.map((violation) => (
            <Violation key={violation.rule_id} violation={violation} />
          ))}
        </Part>
      )}
      {decision.lineage.length > 0 && (
        <Part title="Lineage">
          <NameItems texts={[...new Set(decision.lineage)]} isCode />
        </Part>
      )}
      {reads.length > 0 && (
        <Part title="What the session has read">
          {reads.map((read, index) => (
            <li key={index} className="row">
              <ToolName {...read} />
              <Labels {...read} />
              {!read.classification && !read.untrusted && read.tags.length === 0 && (
                <span className="quiet">No label</span>
              )}
            </li>
          ))}
        </Part>
      )}
    </>
  );
}

function Violation({ violation }: { readonly violation: Schemas["Violation"] }) {
  const { rule_id, action, description, advice, origins, min_approvals } = violation;
  const sources = origins.map(({ param, origin }) => `${param}: ${origin ?? "in doubt"}`).join(", ");
  return (
    <li className={styles.rule}>
      <div className="row">
        <Name text={rule_id} isCode />
        <ActionBadge action={action} />
        {action === "require_approval" && <span className="quiet">Needs {pluralize(min_approvals, "approver")}</span>}
      </div>
      {description && <Name text={description} />}
      <Facts of={{ Origins: sources && <Name text={sources} />, Advice: advice && <Name text={advice} /> }} />
    </li>
  );
}

function Part({ title, children }: { readonly title: string; readonly children: ReactNode }) {
  return (
    <div className={styles.part}>
      <h3>{title}</h3>
      <ul>{children}</ul>
    </div>
  );
}

function ToolName({ tool, route }: { readonly tool: string; readonly route: string }) {
  return (
    <span>
      <Name text={tool} isCode />
      {route && (
        <span className="quiet">
          {" on "}
          <Name text={route} isCode />
        </span>
      )}
    </span>
  );
}
