/** The card that sets up single sign-on with an OpenID Connect provider. */

import { useQuery } from "@tanstack/react-query";
import { Trash2 } from "lucide-react";
import { useState } from "react";
import { type Answer, api, ask, SERVER_URL } from "../../api/client.ts";
import { Badge } from "../../ui/badge.tsx";
import { Card } from "../../ui/page.tsx";
import { Loaded, Notice } from "../../ui/states.tsx";
import { Snippet } from "../../ui/text.tsx";
import { showChange } from "../changes.ts";
import { ConfirmedButton } from "../dialog-button.tsx";
import styles from "../settings.module.css";
import { PROVIDER, ProviderForm } from "./provider-form.tsx";

export function ProviderCard() {
  const query = useQuery({
    queryKey: ["settings", "sign-in provider"],
    queryFn: ({ signal }) => ask(api.GET(PROVIDER, { signal })),
  });
  // A removal resets the form by changing its key. A save leaves the form, and so the focus, in place.
  const [removals, setRemovals] = useState(0);
  async function remove(): Promise<void> {
    await ask(api.DELETE(PROVIDER));
    await showChange("The provider is removed");
    setRemovals((count) => count + 1);
  }
  return (
    <Card
      title="Single sign-on"
      lead="People sign in through your company's OpenID Connect provider, and their groups give their role."
      actions={query.data && (query.data.provider ? <Badge tone="good">On</Badge> : <Badge>Not set up</Badge>)}
    >
      <Loaded query={query}>
        {(saved) => (
          <div className={`stack ${styles.provider}`}>
            <Addresses {...saved} />
            <ProviderForm key={removals} provider={saved.provider}>
              {saved.provider && (
                <ConfirmedButton
                  button={{ icon: Trash2, children: "Remove provider" }}
                  question="Remove the provider?"
                  answer="Remove"
                  onConfirm={remove}
                >
                  <p>Everyone who signed in through it is signed out. Make sure that you have an admin key at hand.</p>
                </ConfirmedButton>
              )}
            </ProviderForm>
          </div>
        )}
      </Loaded>
    </Card>
  );
}

function Addresses({ tenant_id, redirect_uri, provider }: Answer<typeof PROVIDER>) {
  return (
    <>
      <div className="columns">
        <div>
          <p className="quiet">Register this redirect URI with the provider</p>
          <Snippet text={redirect_uri} label="the redirect URI" />
        </div>
        {provider && (
          <div>
            <p className="quiet">Give people this link to sign in</p>
            <Snippet text={`${redirect_uri}#/?${new URLSearchParams({ tenant: tenant_id })}`} label="the link" />
          </div>
        )}
      </div>
      {redirect_uri !== `${SERVER_URL}/` && (
        <Notice tone="caution">
          This is not the address at which you opened the console. If it is wrong, the operator must set{" "}
          <code>HEADGATE_PUBLIC_URL</code>.
        </Notice>
      )}
    </>
  );
}
