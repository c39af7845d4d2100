/** Single sign-on: redirects to a tenant's provider, and returns to the page that the user asked for. */
import { api, ask } from "../api/client.ts";
import { setSignIn } from "./current.ts";

const PLACE = "headgate-place";

export async function leaveForProvider(tenant_id: string): Promise<void> {
  const { authorization_url } = await ask(api.POST("/v1/auth/openid/start", { body: { tenant_id } }));
  sessionStorage.setItem(PLACE, location.hash);
  location.assign(authorization_url);
}

async function finish(query: string): Promise<Error | null> {
  // Remove the authorization code from the URL first, so that it stays out of the browser's history.
  history.replaceState(null, "", location.pathname + (sessionStorage.getItem(PLACE) ?? ""));
  sessionStorage.removeItem(PLACE);
  try {
    setSignIn((await ask(api.POST("/v1/auth/openid/finish", { body: { query } }))).sign_in);
    return null;
  } catch (error) {
    return error instanceof Error ? error : new Error(String(error));
  }
}

/**
 * This is set if the provider has just redirected here. It resolves to the error of that sign-in, or null on success.
 */
export let arrival = new URLSearchParams(location.search).has("state") ? finish(location.search) : null;

/** Forgets the callback, so that its error is not shown again after the next sign-out. */
export function forgetArrival(): void {
  arrival = null;
}
