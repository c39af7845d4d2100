/** The card with a table that each settings tab uses, and the parts of its rows. */

import type { UseQueryResult } from "@tanstack/react-query";
import { Trash2 } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { Badge } from "../ui/badge.tsx";
import { type Button, iconOnly } from "../ui/button.tsx";
import { ConfirmedButton } from "../ui/dialog.tsx";
import { Card } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { formatNumber, Name } from "../ui/text.tsx";
import { refreshAndAnnounce } from "./forms.ts";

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

type DeleteButtonProps = {
  /** What is deleted, such as "agent". */
  readonly noun: string;
  readonly name: string;
  /** By default the button shows only its icon. */
  readonly button?: ComponentProps<typeof Button>;
  readonly onDelete: () => Promise<unknown>;
  /** An explanation of what will happen. */
  readonly children: ReactNode;
};

/** A button that deletes an entry of the settings, after a confirmation. */
export function DeleteButton({ noun, name, button, onDelete, children }: DeleteButtonProps) {
  return (
    <ConfirmedButton
      button={button ?? iconOnly(Trash2, "Delete", name)}
      question={<Question verb="Delete" name={name} />}
      answer={`Delete ${noun}`}
      onConfirm={() => onDelete().then(() => refreshAndAnnounce(`The ${noun} is deleted`))}
    >
      <p>{children}</p>
    </ConfirmedButton>
  );
}

/** The title of a confirmation, as in "Delete crm?". */
export function Question({ verb, name }: { readonly verb: string; readonly name: string }) {
  return (
    <>
      {verb} <Name text={name} />?
    </>
  );
}
