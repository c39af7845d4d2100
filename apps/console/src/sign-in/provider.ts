/** Single sign-on: redirects to a tenant's provider, and returns to the page that the user asked for. */
import { api } from "../api/client.ts";
import { setSignIn } from "./current.ts";

const RETURN_TO_KEY = "headgate-place";

export async function redirectToProvider(tenant_id: string): Promise<void> {
  const { authorization_url } = await api.POST("/v1/auth/openid/start", { body: { tenant_id } });
  sessionStorage.setItem(RETURN_TO_KEY, location.hash);
  location.assign(authorization_url);
}

async function finish(query: string): Promise<Error | null> {
  // Remove the authorization code from the URL first, so that it stays out of the browser's history.
  history.replaceState(null, "", location.pathname + (sessionStorage.getItem(RETURN_TO_KEY) ?? ""));
  sessionStorage.removeItem(RETURN_TO_KEY);
  try {
    setSignIn((await api.POST("/v1/auth/openid/finish", { body: { query } })).sign_in);
    return null;
  } catch (error) {
    return error instanceof Error ? error : new Error(String(error));
  }
}

/**
 * This is set if the provider has just redirected here. It resolves to the error of that sign-in, or null on success.
 */
export let providerCallback = new URLSearchParams(location.search).has("state") ? finish(location.search) : null;

/** Forgets the callback, so that its error is not shown again after the next sign-out. */
export function forgetCallback(): void {
  providerCallback = null;
}
