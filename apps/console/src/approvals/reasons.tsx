/** The card that explains why a call is held: the rules that fired, and the reads behind each. */

import { CornerDownRight } from "lucide-react";
import type { Schemas } from "../api/client.ts";
import { ActionBadge, ExposureBadge, Labels } from "../ui/badge.tsx";
import { Card } from "../ui/page.tsx";
import { Name, pluralize } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";
import styles from "./request.module.css";

const ORIGINS = {
  prompt: "came from the user",
  trusted: "came from a trusted source",
  untrusted: "came from untrusted text",
  nowhere: "came from nothing that the session was given",
  unknown: "could not be traced",
};

const SCOPES = {
  session: "",
  principal: ", for this agent or user in any session",
  reference: ", behind a reference in this call",
  call: ", which this call itself passes on",
};

export function Reasons({ violations }: { readonly violations: readonly Schemas["Violation"][] }) {
  return (
    <Card title="Why it is held" isFlush>
      <ul className={styles.rules}>
        {violations.map((violation) => (
          <Rule key={violation.rule_id} violation={violation} />
        ))}
      </ul>
    </Card>
  );
}

function Rule({ violation }: { readonly violation: Schemas["Violation"] }) {
  const { rule_id, action, description, rule_message, origins, sources, source_count, destination } = violation;
  const words = [...new Set([description, rule_message])].filter(Boolean);
  return (
    <li>
      <h3 className="row">
        <Name text={rule_id} isCode />
        {action !== "require_approval" && <ActionBadge action={action} />}
      </h3>
      {words.map((text) => (
        <p key={text}>
          <Name text={text} />
        </p>
      ))}
      {origins.map(({ param, origin }) => (
        <p key={`${param} ${origin}`}>
          A value in <Name text={param} isCode /> <b>{ORIGINS[origin ?? "unknown"]}</b>.
        </p>
      ))}
      {source_count > 0 && (
        <ol className={styles.lineage} aria-label="Lineage">
          {source_count > sources.length && (
            <li className="quiet">{pluralize(source_count - sources.length, "earlier read")}</li>
          )}
          {sources.toReversed().map((source) => (
            <li key={JSON.stringify(source)}>
              <div className="row">
                <Name text={source.tool} isCode />
                <Labels {...source} />
              </div>
              <p className="quiet">
                Read {source.apps.length > 0 && <Name text={`from ${source.apps.join(", ")}`} />}{" "}
                <Time at={source.at} />
                {SCOPES[source.scope]}
              </p>
            </li>
          ))}
          <li className={styles.call}>
            <div className="row">
              <CornerDownRight />
              <Name text={destination.tool} isCode />
              <ExposureBadge exposure={destination.exposure} />
              <span className="quiet">this call</span>
            </div>
          </li>
        </ol>
      )}
    </li>
  );
}
