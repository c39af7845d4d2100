/** The Sign-in tab of the settings: the single sign-on provider, and the people who are signed in. */

import { useQuery } from "@tanstack/react-query";
import { LogOut, Users } from "lucide-react";
import { api, type ResponseBody } from "../../api/client.ts";
import { useSignIn } from "../../sign-in/current.ts";
import { Badge } from "../../ui/badge.tsx";
import { iconOnly } from "../../ui/button.tsx";
import { ConfirmedButton } from "../../ui/dialog.tsx";
import { Empty, Notice } from "../../ui/states.tsx";
import type { Column } from "../../ui/table.tsx";
import { formatNumber, Name, pluralize } from "../../ui/text.tsx";
import { Time } from "../../ui/time.tsx";
import { refreshAndAnnounce } from "../forms.ts";
import { SCOPES } from "../keys/scopes.ts";
import { Listing } from "../listing.tsx";
import { ProviderCard } from "./provider-card.tsx";

export function SignInTab() {
  return (
    <>
      <ProviderCard />
      <OpenSignIns />
    </>
  );
}

const SIGN_INS = "/v1/tenant/me/sign-ins";

type OpenSignIn = ResponseBody<typeof SIGN_INS>["sign_ins"][number];

const COLUMNS: Column<OpenSignIn>[] = [
  { title: "Who", cell: (signIn) => <Who {...signIn} /> },
  { title: "Role", cell: ({ role }) => SCOPES[role] },
  { title: "Through", isMinor: true, cell: ({ via }) => (via === "key" ? "A key" : "The provider") },
  { title: "Browsers", isMinor: true, cell: ({ browsers }) => formatNumber(browsers) },
  { title: "Signed in", isMinor: true, cell: ({ signed_in_at }) => <Time at={signed_in_at} /> },
  { title: "Ends", isMinor: true, cell: ({ expires_at }) => <Time at={expires_at} /> },
  { title: "Actions", kind: "actions", cell: (signIn) => <EndButton {...signIn} /> },
];

function OpenSignIns() {
  const query = useQuery({
    queryKey: ["settings", "sign-ins"],
    queryFn: async ({ signal }) => (await api.GET(SIGN_INS, { signal })).sign_ins,
  });
  return (
    <Listing
      title="Open sign-ins"
      lead="Who is signed in to this console."
      query={query}
      columns={COLUMNS}
      keyOf={({ key_id }) => key_id}
    >
      <Empty icon={Users} title="Nobody is signed in" />
    </Listing>
  );
}

function Who({ key_id, name }: OpenSignIn) {
  const isOwn = useSignIn().key_id === key_id;
  return (
    <>
      <Name text={name} /> {isOwn && <Badge tone="accent">You</Badge>}
    </>
  );
}

function EndButton({ key_id, name, via, browsers }: OpenSignIn) {
  const isOwn = useSignIn().key_id === key_id;
  async function end(): Promise<void> {
    await api.DELETE(`${SIGN_INS}/{key_id}`, { params: { path: { key_id } } });
    await refreshAndAnnounce("The sign-in is ended");
  }
  return (
    <ConfirmedButton
      button={iconOnly(LogOut, "Sign out", name)}
      question={
        <>
          Sign <Name text={name} /> out?
        </>
      }
      answer="End sign-in"
      onConfirm={end}
    >
      <p>
        This ends the sign-in in {pluralize(browsers, "browser")}. To prevent a new one,{" "}
        {via === "key" ? "revoke the key" : "take the person out of their groups at the provider"}.
      </p>
      {isOwn && <Notice tone="caution">This is your own sign-in.</Notice>}
    </ConfirmedButton>
  );
}
