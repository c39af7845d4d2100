/** The card with a table that each settings tab uses, and the parts of its cells. */

import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Badge } from "../ui/badge.tsx";
import { Card } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { formatNumber, Name } from "../ui/text.tsx";

type ListingProps<Row> = {
  readonly title: string;
  readonly lead: string;
  readonly action?: ReactNode;
  readonly query: UseQueryResult<readonly Row[]>;
  readonly columns: readonly Column<Row>[];
  readonly keyOf: (row: Row) => string;
  /** What to show when there are no rows. */
  readonly children: ReactNode;
};

export function Listing<Row>({ title, lead, action, query, columns, keyOf, children }: ListingProps<Row>) {
  return (
    <Card title={title} lead={lead} actions={action} isFlush>
      <Loaded query={query}>
        {(rows) => (rows.length > 0 ? <Table label={title} columns={columns} rows={rows} keyOf={keyOf} /> : children)}
      </Loaded>
    </Card>
  );
}

/** Shows the first few names of a list as badges, and counts the rest. */
export function Names({ of, shownMax = 4 }: { readonly of: readonly string[]; readonly shownMax?: number }) {
  const names = [...new Set(of)];
  return (
    <span className="row">
      {names.slice(0, shownMax).map((name) => (
        <Badge key={name}>
          <Name text={name} isClipped />
        </Badge>
      ))}
      {names.length > shownMax && <span className="quiet">and {formatNumber(names.length - shownMax)} more</span>}
    </span>
  );
}

/** The second line of a table cell. */
export function SecondLine({ children }: { readonly children: ReactNode }) {
  return <div className="quiet">{children}</div>;
}
