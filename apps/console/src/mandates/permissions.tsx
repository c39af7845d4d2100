/** Shows the permissions of a mandate or a run in words. */

import { Fragment } from "react";
import { formatNumber, Name } from "../ui/text.tsx";
import styles from "./permissions.module.css";
import type { Permission } from "./queries.ts";

const LIMITS = { route: "on", action: "to", resourceKind: "of kind" } as const;

/** Shows one permission. A part that is `*` limits nothing, so it is left out. */
export function PermissionText({ permission }: { readonly permission: Permission }) {
  return (
    <>
      {permission.tool === "*" ? "Any tool" : <Name text={permission.tool} isCode />}
      {(["route", "action", "resourceKind"] as const)
        .filter((part) => permission[part] !== "*")
        .map((part) => (
          <Fragment key={part}>
            <span className="quiet"> {LIMITS[part]} </span>
            <Name text={permission[part]} isCode />
          </Fragment>
        ))}
    </>
  );
}

type PermissionsProps = { readonly of: readonly Permission[]; readonly shownMax?: number };

export function Permissions({ of, shownMax = of.length }: PermissionsProps) {
  const distinct = [...new Map(of.map((permission) => [JSON.stringify(permission), permission]))];
  return (
    <ul className={styles.permissions}>
      {distinct.slice(0, shownMax).map(([key, permission]) => (
        <li key={key}>
          <PermissionText permission={permission} />
        </li>
      ))}
      {distinct.length > shownMax && <li className="quiet">and {formatNumber(distinct.length - shownMax)} more</li>}
    </ul>
  );
}
