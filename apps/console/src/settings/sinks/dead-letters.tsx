/** The card that lists a sink's dead letters, and resends or discards them. */

import { useMutation } from "@tanstack/react-query";
import { MailCheck, RotateCw, Trash2 } from "lucide-react";
import { api } from "../../api/client.ts";
import { Badge } from "../../ui/badge.tsx";
import { Button, iconOnly } from "../../ui/button.tsx";
import { ConfirmedButton } from "../../ui/dialog.tsx";
import { Card } from "../../ui/page.tsx";
import { Empty, Failure, Loaded } from "../../ui/states.tsx";
import { type Column, Pager, Table, usePaging } from "../../ui/table.tsx";
import { Name, pluralize } from "../../ui/text.tsx";
import { Time } from "../../ui/time.tsx";
import { refreshAndAnnounce } from "../forms.ts";
import { SecondLine } from "../listing.tsx";
import { DEAD_LETTERS, DEAD_LETTERS_PER_PAGE, type DeadLetter, type Sink, useDeadLetters } from "./sinks.ts";

const COLUMNS: Column<DeadLetter>[] = [
  {
    title: "Event",
    cell: ({ event, reason, resending }) => (
      <>
        <Name text={event.message} /> {resending && <Badge tone="accent">Resending</Badge>}
        <SecondLine>
          <Name text={reason} />
        </SecondLine>
      </>
    ),
  },
  { title: "Refused", isMinor: true, cell: ({ rejected_at }) => <Time at={rejected_at} /> },
];

export function DeadLetters({ sink: { id } }: { readonly sink: Sink }) {
  const paging = usePaging();
  const skip = paging.cursor ?? 0;
  const query = useDeadLetters(id, skip);
  const total = query.data?.total ?? 0;
  if (skip > 0 && query.data && skip >= total) paging.setCursors(paging.cursors.slice(0, -1));

  /** Resends or discards the given dead letters, or all of them if no ids are given. */
  async function settle(verb: "resend" | "discard", event_ids?: string[]): Promise<void> {
    const { count } = await api.POST(`${DEAD_LETTERS}/${verb}`, { params: { path: { id } }, body: { event_ids } });
    await refreshAndAnnounce(
      `${pluralize(count, "dead letter")} ${verb === "resend" ? "will be sent again" : "discarded"}`,
    );
  }
  const resending = useMutation({ mutationFn: (eventIds?: string[]) => settle("resend", eventIds) });
  const actionsOf = ({ event }: DeadLetter) => (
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
        question={`Discard ${pluralize(total, "dead letter")}?`}
        answer="Discard"
        onConfirm={() => settle("discard")}
      >
        <p>This sink's receiver will get none of these events. They stay in Headgate's own audit.</p>
      </ConfirmedButton>
    </>
  );
  const columns: Column<DeadLetter>[] = [...COLUMNS, { title: "Actions", kind: "actions", cell: actionsOf }];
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
      <Pager paging={paging} next={skip + DEAD_LETTERS_PER_PAGE < total ? skip + DEAD_LETTERS_PER_PAGE : null} />
    </Card>
  );
}
