/** The sign-in page, which accepts an API key or starts single sign-on. */

import { useMutation, useQuery } from "@tanstack/react-query";
import { Building2 } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { api } from "../api/client.ts";
import mark from "../shell/mark.svg";
import { Button } from "../ui/button.tsx";
import { readText, submitTo, TextField } from "../ui/fields.tsx";
import { Card } from "../ui/page.tsx";
import { Failure, Loading } from "../ui/states.tsx";
import { Name } from "../ui/text.tsx";
import { setSignIn } from "./current.ts";
import { forgetCallback, providerCallback, redirectToProvider } from "./provider.ts";
import styles from "./sign-in-page.module.css";

const LAST_TENANT = "headgate-tenant";

export function SignInFrame({ title, children }: { readonly title: string; readonly children: ReactNode }) {
  return (
    <main className={styles.frame}>
      <title>{title}</title>
      <img src={mark} alt="" width={44} height={44} />
      <h1>{title}</h1>
      <Card>{children}</Card>
    </main>
  );
}

async function signInWith(key: string): Promise<void> {
  // A header can contain only ASCII, and fetch would otherwise fail with an unhelpful error of its own.
  if (/[^ -~]/.test(key)) throw new Error("The key holds a character that no key has. Copy it again.");
  setSignIn((await api.POST("/v1/auth/sign-in", { headers: { "x-api-key": key } })).sign_in);
}

export function SignInPage() {
  const [arrived, setArrived] = useState<{ readonly error: Error | null } | null>(
    providerCallback ? null : { error: null },
  );
  useEffect(() => void providerCallback?.then((error) => setArrived({ error })).then(forgetCallback), []);
  const byKey = useMutation({ mutationFn: signInWith, gcTime: 0 });
  const byProvider = useMutation({ mutationFn: redirectToProvider });

  const linked = new URLSearchParams(location.hash.split("?")[1]).get("tenant");
  const tenant_id = linked ?? localStorage.getItem(LAST_TENANT) ?? undefined;
  const { data: offer } = useQuery({
    queryKey: ["sign-in offer", tenant_id],
    queryFn: () => api.GET("/v1/auth/openid", { params: { query: { tenant_id } } }),
  });

  function goTo(tenant: string): void {
    byKey.reset();
    byProvider.mutate(tenant, { onSuccess: () => localStorage.setItem(LAST_TENANT, tenant) });
  }

  if (!arrived) {
    return (
      <SignInFrame title="Signing in">
        <Loading />
      </SignInFrame>
    );
  }
  return (
    <SignInFrame title="Sign in to Headgate">
      <Failure error={byKey.error ?? byProvider.error ?? arrived.error} />
      {offer?.provider_name && (
        <>
          <Button look="primary" icon={Building2} isBusy={byProvider.isPending} onClick={() => goTo(offer.tenant_id)}>
            <span className={styles.provider}>
              Continue with <Name text={offer.provider_name} />
            </span>
          </Button>
          <p className={styles.or}>or</p>
        </>
      )}
      <form className="stack" onSubmit={submitTo((form) => byKey.mutate(readText(form, "key")))}>
        <TextField
          label="API key"
          name="key"
          type="password"
          autoComplete="current-password"
          required
          hint="An admin's or an approver's. The server printed the first one when it first started."
        />
        <Button type="submit" look={offer?.provider_name ? "plain" : "primary"} isBusy={byKey.isPending}>
          Sign in
        </Button>
      </form>
      <details className={styles.other}>
        <summary>Single sign-on for another tenant</summary>
        <form onSubmit={submitTo((form) => goTo(readText(form, "tenant").toLowerCase()))}>
          <TextField label="Tenant id" name="tenant" required isCode />
          <Button type="submit">Continue</Button>
        </form>
      </details>
    </SignInFrame>
  );
}
