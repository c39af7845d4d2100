/** The trip to a tenant's sign-in provider, and back to the place that was asked for. */
import { api, ask } from "../api/client.ts";
import { setSignIn } from "./current.ts";

const PLACE = "headgate-place";

export async function leaveForProvider(tenant_id: string): Promise<void> {
  const { authorization_url } = await ask(api.POST("/v1/auth/openid/start", { body: { tenant_id } }));
  sessionStorage.setItem(PLACE, location.hash);
  location.assign(authorization_url);
}

async function finish(query: string): Promise<Error | null> {
  // The code is taken out of the address first, so that it stays out of the history.
  history.replaceState(null, "", location.pathname + (sessionStorage.getItem(PLACE) ?? ""));
  sessionStorage.removeItem(PLACE);
  try {
    setSignIn((await ask(api.POST("/v1/auth/openid/finish", { body: { query } }))).sign_in);
    return null;
  } catch (error) {
    return error instanceof Error ? error : new Error(String(error));
  }
}

/** If the provider has just sent the browser here, it gives why that sign-in failed, or null. */
export let arrival = new URLSearchParams(location.search).has("state") ? finish(location.search) : null;

/** Or its failure would be shown again after the next sign-out. */
export function forgetArrival(): void {
  arrival = null;
}
