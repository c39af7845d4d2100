/** The Keys tab of the settings, which lists, issues and revokes API keys. */

import { useQuery } from "@tanstack/react-query";
import { KeyRound } from "lucide-react";
import { type Answer, api, ask } from "../../api/client.ts";
import { useSignIn } from "../../sign-in/current.ts";
import { Badge } from "../../ui/badge.tsx";
import { Empty, Notice } from "../../ui/states.tsx";
import type { Column } from "../../ui/table.tsx";
import { Name } from "../../ui/text.tsx";
import { Time } from "../../ui/time.tsx";
import { showChange } from "../changes.ts";
import { ConfirmedButton } from "../dialog-button.tsx";
import { Aside, Listing } from "../listing.tsx";
import { IssueButton } from "./issue-button.tsx";
import { KEYS, SCOPES } from "./scopes.ts";

type Key = Answer<typeof KEYS>["keys"][number];

const COLUMNS: Column<Key>[] = [
  { title: "Name", cell: ({ name }) => <Name text={name} /> },
  { title: "Id", isMinor: true, cell: ({ key_id }) => <Name text={key_id} isCode /> },
  {
    title: "Scope",
    cell: ({ scope, agent_id }) => (
      <>
        {SCOPES[scope]}
        <Aside>{agent_id && <Name text={agent_id} isCode />}</Aside>
      </>
    ),
  },
  { title: "Issued", isMinor: true, cell: ({ created_at }) => <Time at={created_at} /> },
  { title: "Ended", isMinor: true, cell: ({ revoked_at }) => revoked_at !== null && <Time at={revoked_at} /> },
  {
    title: "Actions",
    kind: "actions",
    cell: (key) => (key.revoked_at === null ? <RevokeButton apiKey={key} /> : <Badge>Revoked</Badge>),
  },
];

export function KeysTab() {
  const query = useQuery({
    queryKey: ["settings", "keys"],
    async queryFn({ signal }) {
      const { keys } = await ask(api.GET(KEYS, { signal }));
      return keys.reverse().sort((a, b) => Number(a.revoked_at !== null) - Number(b.revoked_at !== null));
    },
  });
  return (
    <Listing
      title="Keys"
      lead="Give each agent and each person a key of their own, with the least scope that will do."
      action={<IssueButton />}
      query={query}
      columns={COLUMNS}
      keyOf={({ key_id }) => key_id}
    >
      <Empty icon={KeyRound} title="No keys yet" />
    </Listing>
  );
}

function RevokeButton({ apiKey: { key_id, name } }: { readonly apiKey: Key }) {
  const isOwn = useSignIn().key_id === key_id;
  async function revoke(): Promise<void> {
    await ask(api.DELETE(`${KEYS}/{key_id}`, { params: { path: { key_id } } }));
    await showChange("The key is revoked");
  }
  return (
    <ConfirmedButton
      button={{ look: "bare", "aria-label": `Revoke ${name}`, children: "Revoke" }}
      question={
        <>
          Revoke <Name text={name} />?
        </>
      }
      answer="Revoke key"
      onConfirm={revoke}
    >
      <p>
        The key <Name text={key_id} isCode /> stops working at once. This cannot be undone.
      </p>
      {isOwn && <Notice tone="caution">You signed in with this key, so you will be signed out.</Notice>}
    </ConfirmedButton>
  );
}
