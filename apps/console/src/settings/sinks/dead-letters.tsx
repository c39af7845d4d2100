/** The card that lists a sink's dead letters, and resends or discards them. */

import { useMutation } from "@tanstack/react-query";
import { MailCheck, RotateCw, Trash2 } from "lucide-react";
import { api, ask } from "../../api/client.ts";
import { Badge } from "../../ui/badge.tsx";
import { Button } from "../../ui/button.tsx";
import { Card } from "../../ui/page.tsx";
import { Pager, usePaging } from "../../ui/pager.tsx";
import { Empty, Failure, Loaded } from "../../ui/states.tsx";
import { type Column, Table } from "../../ui/table.tsx";
import { counted, Name } from "../../ui/text.tsx";
import { Time } from "../../ui/time.tsx";
import { showChange } from "../changes.ts";
import { ConfirmedButton, iconOnly } from "../dialog-button.tsx";
import { Aside } from "../listing.tsx";
import { LETTERS, LETTERS_A_PAGE, type Letter, type Sink, useLetters } from "./sinks.ts";

const COLUMNS: Column<Letter>[] = [
  {
    title: "Event",
    cell: ({ event, reason, resending }) => (
      <>
        <Name text={event.message} /> {resending && <Badge tone="accent">Resending</Badge>}
        <Aside>
          <Name text={reason} />
        </Aside>
      </>
    ),
  },
  { title: "Refused", isMinor: true, cell: ({ rejected_at }) => <Time at={rejected_at} /> },
];

export function DeadLetters({ sink: { id } }: { readonly sink: Sink }) {
  const paging = usePaging();
  const skip = paging.cursor ?? 0;
  const query = useLetters(id, skip);
  const total = query.data?.total ?? 0;
  if (skip > 0 && query.data && skip >= total) paging.setTrail(paging.trail.slice(0, -1));

  /** Resends or discards the given dead letters, or all of them if no ids are given. */
  async function settle(verb: "resend" | "discard", event_ids?: string[]): Promise<void> {
    const { count } = await ask(api.POST(`${LETTERS}/${verb}`, { params: { path: { id } }, body: { event_ids } }));
    await showChange(`${counted(count, "dead letter")} ${verb === "resend" ? "will be sent again" : "discarded"}`);
  }
  const resending = useMutation({ mutationFn: (eventIds?: string[]) => settle("resend", eventIds) });
  const actionsOf = ({ event }: Letter) => (
    <>
      <Button {...iconOnly(RotateCw, "Resend", event.id)} onClick={() => resending.mutate([event.id])} />
      <ConfirmedButton
        button={iconOnly(Trash2, "Discard", event.id)}
        question="Discard this dead letter?"
        answer="Discard"
        onConfirm={() => settle("discard", [event.id])}
      >
        <p>This sink's receiver will not get the event. It stays in Headgate's own audit.</p>
      </ConfirmedButton>
    </>
  );
  const actions = total > 0 && (
    <>
      <Button icon={RotateCw} isBusy={resending.isPending} onClick={() => resending.mutate(undefined)}>
        Resend all
      </Button>
      <ConfirmedButton
        button={{ icon: Trash2, children: "Discard all" }}
        question={`Discard ${counted(total, "dead letter")}?`}
        answer="Discard"
        onConfirm={() => settle("discard")}
      >
        <p>This sink's receiver will get none of these events. They stay in Headgate's own audit.</p>
      </ConfirmedButton>
    </>
  );
  const columns: Column<Letter>[] = [...COLUMNS, { title: "Actions", kind: "actions", cell: actionsOf }];
  return (
    <Card title="Dead letters" lead="Events that the receiver would not take, oldest first." actions={actions} isFlush>
      <Failure error={resending.error} />
      <Loaded query={query}>
        {({ dead_letters }) =>
          total > 0 ? (
            <Table label="Dead letters" columns={columns} rows={dead_letters} keyOf={({ event }) => event.id} />
          ) : (
            <Empty icon={MailCheck} title="No dead letters" />
          )
        }
      </Loaded>
      <Pager paging={paging} next={skip + LETTERS_A_PAGE < total ? skip + LETTERS_A_PAGE : null} />
    </Card>
  );
}
