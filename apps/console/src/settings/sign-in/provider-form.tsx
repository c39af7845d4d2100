import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { api, ask, type Schemas } from "../../api/client.ts";
import { useSignIn } from "../../sign-in/current.ts";
import { Button } from "../../ui/button.tsx";
import { CheckField, listIn, TextArea, TextField, textIn } from "../../ui/fields.tsx";
import { Failure, Notice } from "../../ui/states.tsx";
import { showChange } from "../changes.ts";
import { HIDDEN, SECRET } from "../forms.ts";
import styles from "../settings.module.css";

export const PROVIDER = "/v1/tenant/me/sign-in-provider";

type ProviderFormProps = {
  readonly provider: Schemas["SignInProvider"] | null;
  /** Further buttons. They are rendered outside the form, because a dialog's form cannot be nested in another. */
  readonly children: ReactNode;
};

export function ProviderForm({ provider, children }: ProviderFormProps) {
  const { via } = useSignIn();
  const [secret, setSecret] = useState("");
  const hasSecret = Boolean(provider?.client_secret);
  const { mutate, isPending, error } = useMutation({
    async mutationFn(form: FormData) {
      const body = {
        name: textIn(form, "name") || null,
        issuer: textIn(form, "issuer"),
        client_id: textIn(form, "client_id"),
        client_secret: secret.trim() || (hasSecret && !form.has("forgets") ? HIDDEN : null),
        scopes: listIn(form, "scopes", /\s/),
        name_claim: textIn(form, "name_claim"),
        groups_claim: textIn(form, "groups_claim"),
        // Groups are split on lines only, because an LDAP group has commas in its name.
        admin_groups: listIn(form, "admin_groups", /\n/),
        approver_groups: listIn(form, "approver_groups", /\n/),
      };
      await ask(api.PUT(PROVIDER, { body }));
      setSecret("");
      await showChange("The provider is saved");
    },
    gcTime: 0,
  });
  return (
    <>
      <form
        id="provider"
        className="columns"
        onSubmit={(event) => {
          event.preventDefault();
          if (!isPending) mutate(new FormData(event.currentTarget));
        }}
      >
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
          <TextField
            label="Name claim"
            name="name_claim"
            defaultValue={provider?.name_claim ?? "email"}
            isCode
            required
          />
          <TextField
            label="Groups claim"
            name="groups_claim"
            defaultValue={provider?.groups_claim ?? "groups"}
            isCode
            required
          />
        </div>
        <TextArea
          label="Admin groups"
          name="admin_groups"
          defaultValue={provider?.admin_groups.join("\n")}
          hint="One on each line. Their members may do everything."
          isCode
        />
        <TextArea
          label="Approver groups"
          name="approver_groups"
          defaultValue={provider?.approver_groups.join("\n")}
          hint="One on each line. Their members see approvals only."
          isCode
        />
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
