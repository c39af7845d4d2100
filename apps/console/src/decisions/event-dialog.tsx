/** The dialog that shows one audit event in full. The open event is named in the URL, so it can be linked to. */

import { useQuery } from "@tanstack/react-query";
import { Inbox, Waypoints } from "lucide-react";
import { useCallback } from "react";
import { useSearchParams } from "react-router";
import { urls } from "../shell/urls.ts";
import { Badge, ExposureBadge, Labels } from "../ui/badge.tsx";
import { Button, ButtonLink } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Facts } from "../ui/page.tsx";
import { useUpdateParams } from "../ui/search-params.ts";
import { Loaded, Notice } from "../ui/states.tsx";
import { formatNumber, Name } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";
import { findEvent } from "./audit.ts";
import type { AuditEvent } from "./audit-reader.ts";
import styles from "./event-dialog.module.css";
import { badgeOf, isAllowedAgainstPolicy, SCOPES, SOURCES_MAX } from "./event-text.ts";

export type OpenEvent = (event: Pick<AuditEvent, "id" | "at">) => void;

export function useOpenEvent(): OpenEvent {
  const updateParams = useUpdateParams();
  return useCallback(({ id, at }) => updateParams({ event: id, at: String(at) }), [updateParams]);
}

export function EventBadge({ event }: { readonly event: Parameters<typeof badgeOf>[0] }) {
  const { tone, label } = badgeOf(event);
  return <Badge tone={tone}>{label}</Badge>;
}

type OpenedEventProps = { readonly among?: readonly AuditEvent[]; readonly isInSession?: boolean };

/** Shows the event that the URL names, if any. The event is fetched unless it is in `among`. */
export function OpenedEvent({ among = [], isInSession = false }: OpenedEventProps) {
  const [[params], updateParams] = [useSearchParams(), useUpdateParams()];
  const [id, at] = [params.get("event"), Number(params.get("at"))];
  const known = among.find((each) => each.id === id);
  const query = useQuery({
    queryKey: ["audit event", id, at],
    queryFn: ({ signal }) => findEvent(id ?? "", at, signal),
    enabled: id !== null && !known,
    staleTime: Number.POSITIVE_INFINITY,
  });
  if (id === null) return null;
  const event = known ?? query.data;
  const close = () => updateParams({ event: null, at: null });
  const title = event ? (
    <span className={styles.title}>
      <EventBadge event={event} /> <Name text={event.tool ?? event.action} isCode />
    </span>
  ) : (
    "Decision"
  );
  const actions = (
    <>
      <Button onClick={close}>Close</Button>
      {event?.request_id && (
        <ButtonLink to={urls.request(event.request_id)} icon={Inbox}>
          Open the request
        </ButtonLink>
      )}
      {event?.session_id && !isInSession && (
        <ButtonLink to={urls.session(event.session_id)} icon={Waypoints} look="primary">
          Open the session
        </ButtonLink>
      )}
    </>
  );
  return (
    <Dialog title={title} isWide onClose={close} actions={actions}>
      <Loaded query={{ data: event, error: query.error, refetch: query.refetch }}>
        {(found) => (found ? <Details event={found} /> : <Notice>The log does not have this decision.</Notice>)}
      </Loaded>
    </Dialog>
  );
}

const code = (text: string | null | undefined) => text && <Name text={text} isCode />;

function Details({ event }: { readonly event: AuditEvent }) {
  const { rules, sources, apps, exposure, tags } = event;
  const destination = exposure && (
    <span className="row">
      <Name text={apps.join(", ") || "No app"} /> <ExposureBadge exposure={exposure} />
    </span>
  );
  return (
    <>
      <p className={styles.message}>
        <Name text={event.message} />
      </p>
      {isAllowedAgainstPolicy(event) ? (
        <Notice tone="danger">
          The rules would have stopped this call. It went ahead because no decision came in time and the policy fails
          open.
        </Notice>
      ) : (
        event.degraded && <Notice tone="caution">No decision came in time, so a front answered by itself.</Notice>
      )}
      <Facts
        of={{
          Time: (
            <>
              <Time at={event.at} as="date" />{" "}
              <span className="quiet">
                (<Time at={event.at} />)
              </span>
            </>
          ),
          Agent: event.agent && <Name text={event.agent} />,
          User: event.user && <Name text={event.user} />,
          By: event.actor && <Name text={event.actor} />,
          Concerns: code(event.target),
          Session: code(event.session_id),
          Route: code(event.route),
          Destination: destination,
          Guardrail: event.guardrail !== "cross_app_flow" && code(event.guardrail),
          [rules.length === 1 ? "Rule" : "Rules"]: code(rules.join(", ")),
          Tags: tags.length > 0 && <Labels classification={null} untrusted={false} tags={tags} />,
          Reads: sources.length > 0 && <Sources event={event} />,
        }}
      />
      <div className={styles.record}>
        <Facts
          of={{
            Policy: event.policy_version > 0 ? `Version ${event.policy_version}` : "None",
            Decision: `Number ${formatNumber(event.sequence)}, at ${new Date(Math.round(event.at * 1000)).toISOString()}`,
            "Call id": code(event.tool_call_id),
            "Trace id": code(event.traceparent?.split("-")[1]),
            Replaces: code(event.supersedes),
            Hash: code(event.decision_hash),
          }}
        />
      </div>
    </>
  );
}

function Sources({ event: { sources, rules } }: { readonly event: AuditEvent }) {
  const isTruncated = sources.length >= SOURCES_MAX;
  return (
    <>
      <ul className={styles.sources}>
        {sources.map((source) => (
          <li key={JSON.stringify(source)} className="row">
            <Name text={source.tool} isCode />
            {source.apps.length > 0 && (
              <span className="quiet">
                from <Name text={source.apps.join(", ")} />
              </span>
            )}
            <Labels {...source} />
            {SCOPES[source.scope] && <span className="quiet">{SCOPES[source.scope]}</span>}
          </li>
        ))}
      </ul>
      {(isTruncated || rules.length > 1) && (
        <p className="quiet">
          {isTruncated ? `Only the ${SOURCES_MAX} newest reads` : "Only the reads"} that{" "}
          <Name text={rules[0] ?? ""} isCode /> found are recorded.
        </p>
      )}
    </>
  );
}
