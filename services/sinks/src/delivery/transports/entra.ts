/** The client-credentials grant by hand: @azure/identity would also ask hosts that the operator has not allowed. */
import type { SettingsOf } from "@headgate/audit";
import { z } from "zod";
import { type Deferred, deferred } from "./fates.ts";
import { type Http, jsonIn, reasonIn, succeeded, under } from "./http.ts";

export type Token = { readonly kind: "token"; readonly text: string; readonly renewAtMs: number };

const grant = z.object({ access_token: z.string().regex(/^[\x21-\x7e]+$/), expires_in: z.coerce.number().positive() });
const refusal = z.object({ error_description: z.string() });

export async function signIn(
  http: Http,
  settings: SettingsOf<"sentinel">,
  signal: AbortSignal,
): Promise<Token | Deferred> {
  const { authority_url, entra_tenant_id, client_id, client_secret, audience } = settings;
  const form = { grant_type: "client_credentials", client_id, client_secret, scope: `${audience}/.default` };
  const url = under(authority_url, `${entra_tenant_id}/oauth2/v2.0/token`);
  const headers = { "content-type": "application/x-www-form-urlencoded" };
  const reply = await http.send({ url, headers, body: new URLSearchParams(form).toString() }, signal);
  if (!succeeded(reply)) {
    const text = jsonIn(reply, refusal)?.error_description ?? reply.text;
    return deferred(`sign-in: ${reasonIn({ ...reply, text })}`, reply.afterMs);
  }
  const granted = jsonIn(reply, grant);
  // The reply is not quoted, as it may hold a token in a form that we do not know.
  if (!granted) return deferred(`sign-in: HTTP ${reply.status}, but with no token`);
  return { kind: "token", text: granted.access_token, renewAtMs: Date.now() + (granted.expires_in * 1000) / 2 };
}
