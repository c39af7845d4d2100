/** The card that sets up single sign-on with an OpenID Connect provider. */

import { useMutation, useQuery } from "@tanstack/react-query";
import { Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, type ResponseBody, type Schemas, SERVER_URL } from "../../api/client.ts";
import { useSignIn } from "../../sign-in/current.ts";
import { Badge } from "../../ui/badge.tsx";
import { Button } from "../../ui/button.tsx";
import { ConfirmedButton } from "../../ui/dialog.tsx";
import { CheckField, readList, readText, submitTo, TextArea, TextField } from "../../ui/fields.tsx";
import { Card } from "../../ui/page.tsx";
import { Failure, Loaded, Notice } from "../../ui/states.tsx";
import { Snippet } from "../../ui/text.tsx";
import { REDACTED, refreshAndAnnounce, SECRET } from "../forms.ts";
import styles from "../settings.module.css";

export function ProviderCard() {
  const query = useQuery({
    queryKey: ["settings", "sign-in provider"],
    queryFn: ({ signal }) => api.GET(PROVIDER, { signal }),
  });
  // A removal resets the form by changing its key. A save leaves the form, and so the focus, in place.
  const [removals, setRemovals] = useState(0);
  async function remove(): Promise<void> {
    await api.DELETE(PROVIDER);
    await refreshAndAnnounce("The provider is removed");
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

function Addresses({ tenant_id, redirect_uri, provider }: ResponseBody<typeof PROVIDER>) {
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

const PROVIDER = "/v1/tenant/me/sign-in-provider";

type ProviderFormProps = {
  readonly provider: Schemas["SignInProvider"] | null;
  /** Further buttons. They are rendered outside the form, because a dialog's form cannot be nested in another. */
  readonly children: ReactNode;
};

function ProviderForm({ provider, children }: ProviderFormProps) {
  const { via } = useSignIn();
  const [secret, setSecret] = useState("");
  const hasSecret = Boolean(provider?.client_secret);
  const { mutate, isPending, error } = useMutation({
    async mutationFn(form: FormData) {
      const body = {
        name: readText(form, "name") || null,
        issuer: readText(form, "issuer"),
        client_id: readText(form, "client_id"),
        client_secret: secret.trim() || (hasSecret && !form.has("forgets") ? REDACTED : null),
        scopes: readList(form, "scopes", /\s/),
        name_claim: readText(form, "name_claim"),
        groups_claim: readText(form, "groups_claim"),
        // Groups are split on lines only, because an LDAP group has commas in its name.
        admin_groups: readList(form, "admin_groups", /\n/),
        approver_groups: readList(form, "approver_groups", /\n/),
      };
      await api.PUT(PROVIDER, { body });
      setSecret("");
      await refreshAndAnnounce("The provider is saved");
    },
    gcTime: 0,
  });
  const groupsField = (name: "admin_groups" | "approver_groups", rights: string) => ({
    name,
    defaultValue: provider?.[name].join("\n"),
    hint: `One on each line. Their members ${rights}.`,
    isCode: true,
  });
  return (
    <>
      <form id="provider" className="columns" onSubmit={submitTo((form) => !isPending && mutate(form))}>
        <TextField label="Name" name="name" defaultValue={provider?.name} hint="What the sign-in button calls it." />
        <TextField
          label="Issuer"
          name="issuer"
          defaultValue={provider?.issuer}
          placeholder="https://login.example.com"
          hint="Headgate reads its OpenID configuration when you save."
          isCode
          required
        />
        <TextField label="Client id" name="client_id" defaultValue={provider?.client_id} isCode required />
        <div className="stack">
          <TextField
            label="Client secret"
            {...SECRET}
            value={secret}
            onChange={({ target }) => setSecret(target.value)}
            placeholder={hasSecret ? "Unchanged" : "None, for a public client"}
          />
          {hasSecret && !secret && <CheckField label="Remove the stored secret" name="forgets" />}
        </div>
        <TextField
          label="Scopes"
          name="scopes"
          defaultValue={provider?.scopes.join(" ") ?? "email profile"}
          hint="With spaces between. Some providers need one for the groups."
          isCode
        />
        <div className={`columns ${styles.pair}`}>
          <ClaimField label="Name claim" name="name_claim" claim={provider?.name_claim ?? "email"} />
          <ClaimField label="Groups claim" name="groups_claim" claim={provider?.groups_claim ?? "groups"} />
        </div>
        <TextArea label="Admin groups" {...groupsField("admin_groups", "may do everything")} />
        <TextArea label="Approver groups" {...groupsField("approver_groups", "see approvals only")} />
      </form>
      {via === "provider" && (
        <Notice tone="caution">
          Saving signs you out too. Keep an admin key at hand, in case the new settings do not let you back in.
        </Notice>
      )}
      <Failure error={error} />
      <div className="row">
        <Button type="submit" form="provider" look="primary" isBusy={isPending}>
          Save provider
        </Button>
        {children}
        {provider && <span className="quiet">Saving signs out everyone who came through the provider.</span>}
      </div>
    </>
  );
}

function ClaimField({ claim, ...field }: Record<"label" | "name" | "claim", string>) {
  return <TextField {...field} defaultValue={claim} isCode required />;
}
