/** Tracks who is signed in. The page cannot read the cookie, so it asks the server. */
import { useQuery } from "@tanstack/react-query";
import { createContext, use } from "react";
import { api, type Schemas, setCsrfToken } from "../api/client.ts";
import { hasStatus } from "../api/errors.ts";
import { queryClient, SIGN_IN_KEY } from "../api/query-client.ts";

export type SignIn = Schemas["SignIn"];

export const SignInContext = createContext<SignIn | null>(null);

export function useSignIn(): SignIn {
  const signIn = use(SignInContext);
  if (!signIn) throw new Error("only a page behind the sign-in may ask who is signed in");
  return signIn;
}

/** Switches to a sign-in. If it is a different one, the cache is cleared so that it never sees the last one's data. */
function switchTo(signIn: SignIn | null): SignIn | null {
  if (signIn?.csrf_token !== queryClient.getQueryData<SignIn | null>(SIGN_IN_KEY)?.csrf_token)
    queryClient.removeQueries({ predicate: ({ queryKey }) => queryKey !== SIGN_IN_KEY });
  setCsrfToken(signIn?.csrf_token ?? "");
  return signIn;
}

export function setSignIn(signIn: SignIn | null): void {
  void queryClient.cancelQueries({ queryKey: SIGN_IN_KEY, exact: true });
  queryClient.setQueryData(SIGN_IN_KEY, switchTo(signIn));
}

export function useCurrentSignIn() {
  return useQuery({
    queryKey: SIGN_IN_KEY,
    queryFn: async ({ signal }) => switchTo((await api.GET("/v1/auth/sign-in", { signal })).sign_in),
  });
}

export async function signOut(): Promise<void> {
  await api.DELETE("/v1/auth/sign-in").catch((error) => {
    if (!hasStatus(error, 401)) throw error;
  });
  sessionStorage.clear();
  setSignIn(null);
}
