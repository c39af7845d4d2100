/** The card that shows where a held call would send data: its tool, its app and the hosts in its arguments. */

import { Globe, TriangleAlert } from "lucide-react";
import { useState } from "react";
import { Badge, ExposureBadge } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { Card, Facts } from "../ui/page.tsx";
import { Name, pluralize, Revealed } from "../ui/text.tsx";
import { type Host, isSuspect } from "./hosts.ts";
import styles from "./request.module.css";
import type { Request } from "./requests.ts";

const FIRST_HOSTS = 8;

export function Destination({ request, hosts }: { readonly request: Request; readonly hosts: readonly Host[] }) {
  const { apps, exposure, tool } = request.destination;
  const [count, setCount] = useState(FIRST_HOSTS);
  const named = hosts.length > 0 && (
    <>
      <ul className={styles.hosts}>
        {hosts.slice(0, count).map((host) => (
          <HostLine key={host.name} host={host} />
        ))}
      </ul>
      {hosts.length > count && (
        <Button onClick={() => setCount(hosts.length)}>Show {pluralize(hosts.length - count, "more host")}</Button>
      )}
    </>
  );
  return (
    <Card title="Destination">
      <Facts
        of={{
          Tool: <Name text={tool} isCode />,
          Server: request.route && <Name text={request.route} isCode />,
          App: apps.length > 0 ? <Name text={apps.join(", ")} /> : <span className="quiet">No app matches</span>,
          Exposure: <ExposureBadge exposure={exposure} />,
          Hosts: named,
        }}
      />
    </Card>
  );
}

function HostLine({ host }: { readonly host: Host }) {
  const { name, registeredDomain, readsAs, resembles, decoy, isInPolicy } = host;
  return (
    <li data-suspect={isSuspect(host) || undefined}>
      {isSuspect(host) ? <TriangleAlert /> : <Globe />}
      <div>
        <div className="row">
          <code>
            {name.slice(0, name.length - registeredDomain.length)}
            <b>{registeredDomain}</b>
          </code>
          {isInPolicy && <Badge>named in the policy</Badge>}
        </div>
        {resembles && (
          <p>
            It looks like <code>{resembles}</code>, and is another domain.
          </p>
        )}
        {readsAs && (
          <p>
            It reads as <Letters text={readsAs} />. The marked characters are not ASCII.
          </p>
        )}
        {decoy && (
          <p>
            A link to it begins with <Name text={`${decoy}@`} isCode />, which is not its host.
          </p>
        )}
      </div>
    </li>
  );
}

/** Shows a host name with its non-ASCII characters marked. */
function Letters({ text }: { readonly text: string }) {
  const parts = [...text.matchAll(/([ -~]+)|[^ -~]+/g)];
  return (
    <code>
      {parts.map(({ 0: part, 1: ascii, index }) =>
        ascii ? (
          part
        ) : (
          <Revealed key={index}>
            <Name text={part} />
          </Revealed>
        ),
      )}
    </code>
  );
}
