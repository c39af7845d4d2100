/** The card that shows a sink's health, and tests, disables or deletes the sink. */

import { useMutation } from "@tanstack/react-query";
import { Pause, Play, Send, Trash2 } from "lucide-react";
import { useNavigate } from "react-router";
import { api, unwrap } from "../../api/client.ts";
import { urls } from "../../shell/urls.ts";
import { Button } from "../../ui/button.tsx";
import { ConfirmedButton } from "../../ui/dialog-button.tsx";
import { Card, Facts } from "../../ui/page.tsx";
import { Failure, Notice } from "../../ui/states.tsx";
import { Name } from "../../ui/text.tsx";
import { Time } from "../../ui/time.tsx";
import { refreshAndAnnounce } from "../changes.ts";
import { HealthBadge, Lag } from "./health.tsx";
import { SINK, type Sink } from "./sinks.ts";
import { nameOfType } from "./types.ts";

export function DeliveryCard({ sink }: { readonly sink: Sink }) {
  const { id, enabled, delivery } = sink;
  const [params, navigate] = [{ path: { id } }, useNavigate()];
  const testing = useMutation({
    async mutationFn() {
      const { event_id, error } = await unwrap(api.POST(`${SINK}/test`, { params }));
      if (error !== null) throw new Error(`The test event was not delivered: ${error}`);
      return event_id;
    },
  });
  const toggling = useMutation({
    mutationFn: () => unwrap(api.PATCH(SINK, { params, body: { enabled: !enabled } })),
    onSuccess: ({ sink }) => refreshAndAnnounce(`The sink is ${sink.enabled ? "enabled" : "disabled"}`),
  });
  async function remove(): Promise<void> {
    await unwrap(api.DELETE(SINK, { params }));
    await navigate(urls.settings("sinks"));
    await refreshAndAnnounce("The sink is deleted");
  }
  const actions = (
    <>
      <Button icon={Send} isBusy={testing.isPending} onClick={() => testing.mutate()}>
        Send a test event
      </Button>
      <Button icon={enabled ? Pause : Play} isBusy={toggling.isPending} onClick={() => toggling.mutate()}>
        {enabled ? "Disable" : "Enable"}
      </Button>
      <ConfirmedButton
        button={{ icon: Trash2, children: "Delete" }}
        question={
          <>
            Delete <Name text={id} />?
          </>
        }
        answer="Delete sink"
        onConfirm={remove}
      >
        <p>Its settings, its backlog and its dead letters go with it. To stop it for a while, disable it instead.</p>
      </ConfirmedButton>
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
