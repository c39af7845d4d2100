/** The cards that show a mandate's terms, permissions and budgets. */

import { Link } from "react-router";
import { urls } from "../shell/urls.ts";
import { Badge } from "../ui/badge.tsx";
import { Card, Facts } from "../ui/page.tsx";
import { formatNumber, Name } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";
import styles from "./mandates.module.css";
import { Permissions, PermissionText } from "./permissions.tsx";
import type { Mandate } from "./queries.ts";

export function Terms({ mandate }: { readonly mandate: Mandate }) {
  const { agentPrincipal, ownerPrincipal, userRole, policyVersion, budgets } = mandate;
  return (
    <div className="columns">
      <Card title="Terms">
        <Facts
          of={{
            Agent: <Name text={agentPrincipal} />,
            "Acts for": ownerPrincipal && <Name text={ownerPrincipal} />,
            Role: userRole && <Name text={userRole} />,
            Issued: <Time at={mandate.issuedAt} as="date" />,
            Expiry: <Time at={mandate.expiresAt} as="date" />,
            "Pinned policy": policyVersion > 0 ? `Version ${policyVersion}` : "None was saved yet",
            Session: <Link to={urls.session(mandate.policyContextId)}>What its runs have read</Link>,
          }}
        />
      </Card>
      <Card title="Permissions">
        <Permissions of={mandate.grantedPermissions} />
      </Card>
      <Card title="Budgets">
        {budgets.length === 0 ? (
          <p className="quiet">None. Its runs may use each permission as often as they need.</p>
        ) : (
          <ul className={styles.budgets}>
            {budgets.map((budget, index) => (
              <Budget key={index} budget={budget} />
            ))}
          </ul>
        )}
      </Card>
    </div>
  );
}

function Budget({ budget }: { readonly budget: Mandate["budgets"][number] }) {
  const { usedCalls = 0, maxCalls } = budget;
  const isSpent = usedCalls >= maxCalls;
  return (
    <li data-tone={isSpent ? "caution" : "accent"}>
      <span>
        <PermissionText permission={budget} />
      </span>
      <span className="number">
        {isSpent && <Badge tone="caution">Spent</Badge>} {formatNumber(usedCalls)} of {formatNumber(maxCalls)}
      </span>
      <div className={styles.meter}>
        <i style={{ width: `${isSpent ? 100 : (100 * usedCalls) / maxCalls}%` }} />
      </div>
    </li>
  );
}
