/** The page of one sink: its delivery, its destination, its filter and its dead letters. */

import { Pencil, RadioTower } from "lucide-react";
import { useParams } from "react-router";
import { urls } from "../../shell/urls.ts";
import { ButtonLink } from "../../ui/button.tsx";
import { DialogButton } from "../../ui/dialog-button.tsx";
import { Card, Facts } from "../../ui/page.tsx";
import { Empty, Loaded, Notice } from "../../ui/states.tsx";
import { Name } from "../../ui/text.tsx";
import { isKeyOf, REDACTED } from "../forms.ts";
import { DeadLetters } from "./dead-letters.tsx";
import { DeliveryCard } from "./delivery-card.tsx";
import { DestinationDialog, FilterDialog } from "./dialogs.tsx";
import { FilterFacts } from "./filter.tsx";
import { type Sink, useSinks } from "./sinks.ts";
import { SETTINGS_OF, SETTINGS_OF_CREDENTIAL, type Setting, type SinkType, TYPES } from "./types.ts";

export function SinkView() {
  const { id } = useParams();
  function show(sinks: readonly Sink[]) {
    const sink = sinks.find((each) => each.id === id);
    if (sink) return <Cards key={id} sink={sink} />;
    const action = <ButtonLink to={urls.settings("sinks")}>See all sinks</ButtonLink>;
    return (
      <Card>
        <Empty icon={RadioTower} title="There is no such sink" action={action} />
      </Card>
    );
  }
  return <Loaded query={useSinks()}>{show}</Loaded>;
}

function Cards({ sink }: { readonly sink: Sink }) {
  return (
    <>
      <DeliveryCard sink={sink} />
      <div className="columns">
        {isKeyOf(TYPES, sink.type) && <DestinationCard sink={sink} type={sink.type} />}
        <Card
          title="Filter"
          actions={
            <DialogButton
              icon={Pencil}
              aria-label="Edit the filter"
              dialog={(closable) => <FilterDialog sink={sink} {...closable} />}
            >
              Edit
            </DialogButton>
          }
        >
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
  const all = [...SETTINGS_OF[type], ...Object.values(SETTINGS_OF_CREDENTIAL).flat()];
  return (
    <Card
      title="Destination"
      actions={
        <DialogButton
          icon={Pencil}
          aria-label="Edit the destination"
          dialog={(closable) => <DestinationDialog sink={sink} type={type} {...closable} />}
        >
          Edit
        </DialogButton>
      }
    >
      {settings ? (
        <Facts of={Object.fromEntries(all.map((each) => [each.label, shown(each, settings[each.name])]))} />
      ) : (
        <Notice tone="danger">The key that sealed these settings is gone. Give them again.</Notice>
      )}
    </Card>
  );
}
