/** The page of one sink: its delivery, its destination, its filter and its dead letters. */

import { useMutation } from "@tanstack/react-query";
import { Pause, Pencil, Play, RadioTower, Send, Trash2 } from "lucide-react";
import type { ComponentProps } from "react";
import { useNavigate, useParams } from "react-router";
import { api } from "../../api/client.ts";
import { urls } from "../../shell/urls.ts";
import { Button, ButtonLink } from "../../ui/button.tsx";
import { type Closable, DialogButton } from "../../ui/dialog.tsx";
import { isKeyOf } from "../../ui/fields.tsx";
import { Card, Facts } from "../../ui/page.tsx";
import { EmptyCard, Failure, Loaded, Notice } from "../../ui/states.tsx";
import { Name } from "../../ui/text.tsx";
import { Time } from "../../ui/time.tsx";
import { REDACTED, refreshAndAnnounce } from "../forms.ts";
import { DeleteButton } from "../listing.tsx";
import { DeadLetters } from "./dead-letters.tsx";
import { DestinationDialog, FilterDialog } from "./dialogs.tsx";
import { FilterFacts } from "./filter.tsx";
import { HealthBadge, Lag } from "./health.tsx";
import { SINK, type Sink, useSinks } from "./sinks.ts";
import { nameOfType, SETTINGS_OF, SETTINGS_OF_CREDENTIAL, type Setting, type SinkType, TYPES } from "./types.ts";

export function SinkView() {
  const { id } = useParams();
  function show(sinks: readonly Sink[]) {
    const sink = sinks.find((each) => each.id === id);
    if (sink) return <Cards key={id} sink={sink} />;
    const action = <ButtonLink to={urls.settings("sinks")}>See all sinks</ButtonLink>;
    return <EmptyCard icon={RadioTower} title="There is no such sink" action={action} />;
  }
  return <Loaded query={useSinks()}>{show}</Loaded>;
}

function EditButton(props: ComponentProps<typeof DialogButton>) {
  return (
    <DialogButton icon={Pencil} {...props}>
      Edit
    </DialogButton>
  );
}

function Cards({ sink }: { readonly sink: Sink }) {
  const filterDialog = (closable: Closable) => <FilterDialog sink={sink} {...closable} />;
  return (
    <>
      <DeliveryCard sink={sink} />
      <div className="columns">
        {isKeyOf(TYPES, sink.type) && <DestinationCard sink={sink} type={sink.type} />}
        <Card title="Filter" actions={<EditButton aria-label="Edit the filter" dialog={filterDialog} />}>
          <FilterFacts filter={sink.filter} />
        </Card>
      </div>
      <DeadLetters sink={sink} />
    </>
  );
}

function shown({ kind, options }: Setting, value: unknown) {
  if (typeof value !== "string") return null;
  if (value === REDACTED || kind === "lines") return "Stored";
  return options?.[value] ?? <Name text={value} isCode />;
}

function DestinationCard({ sink, type }: { readonly sink: Sink; readonly type: SinkType }) {
  const { settings } = sink;
  const dialog = (closable: Closable) => <DestinationDialog sink={sink} type={type} {...closable} />;
  const all = [...SETTINGS_OF[type], ...Object.values(SETTINGS_OF_CREDENTIAL).flat()];
  return (
    <Card title="Destination" actions={<EditButton aria-label="Edit the destination" dialog={dialog} />}>
      {settings ? (
        <Facts of={Object.fromEntries(all.map((each) => [each.label, shown(each, settings[each.name])]))} />
      ) : (
        <Notice tone="danger">The key that sealed these settings is gone. Give them again.</Notice>
      )}
    </Card>
  );
}

/** Shows a sink's health, and tests, disables or deletes the sink. */
function DeliveryCard({ sink }: { readonly sink: Sink }) {
  const { id, enabled, delivery } = sink;
  const [params, navigate] = [{ path: { id } }, useNavigate()];
  const testing = useMutation({
    async mutationFn() {
      const { event_id, error } = await api.POST(`${SINK}/test`, { params });
      if (error !== null) throw new Error(`The test event was not delivered: ${error}`);
      return event_id;
    },
  });
  const toggling = useMutation({
    mutationFn: () => api.PATCH(SINK, { params, body: { enabled: !enabled } }),
    onSuccess: ({ sink }) => refreshAndAnnounce(`The sink is ${sink.enabled ? "enabled" : "disabled"}`),
  });
  async function remove(): Promise<void> {
    await api.DELETE(SINK, { params });
    await navigate(urls.settings("sinks"));
  }
  const actions = (
    <>
      <Button icon={Send} isBusy={testing.isPending} onClick={() => testing.mutate()}>
        Send a test event
      </Button>
      <Button icon={enabled ? Pause : Play} isBusy={toggling.isPending} onClick={() => toggling.mutate()}>
        {enabled ? "Disable" : "Enable"}
      </Button>
      <DeleteButton noun="sink" name={id} button={{ icon: Trash2, children: "Delete" }} onDelete={remove}>
        Its settings, its backlog and its dead letters go with it. To stop it for a while, disable it instead.
      </DeleteButton>
    </>
  );
  return (
    <Card title={<Name text={id} />} lead={nameOfType(sink.type)} actions={actions}>
      <Failure error={toggling.error} />
      <Failure error={testing.error} />
      {testing.data && (
        <div role="status">
          <Notice tone="good">
            The test event was delivered. Its id is <Name text={testing.data} isCode />.
          </Notice>
        </div>
      )}
      {!delivery && (
        <Notice tone="caution">The sinks service did not answer, so this sink's health is not known.</Notice>
      )}
      <Facts
        of={{
          Health: <HealthBadge sink={sink} />,
          Fault: delivery?.error && <Name text={delivery.error} />,
          "Oldest waiting event": <Lag sink={sink} />,
          "Last delivery": delivery?.delivered_at && <Time at={delivery.delivered_at} />,
          "Sends events from": <Time at={sink.since} as="date" />,
        }}
      />
    </Card>
  );
}
