/** The root component. It shows the sign-in page, or the pages that the signed-in role may see. */

import { useEffect, useState } from "react";
import { createHashRouter } from "react-router";
import { RouterProvider } from "react-router/dom";
import { SignInContext, useCurrentSignIn } from "../sign-in/current.ts";
import { SignInFrame, SignInPage } from "../sign-in/sign-in-page.tsx";
import { Failure } from "../ui/states.tsx";
import { Toasts } from "../ui/toasts.tsx";
import { routesFor } from "./routes.tsx";

type Router = ReturnType<typeof createHashRouter>;

export function App() {
  const { data: signIn, error, refetch } = useCurrentSignIn();
  if (signIn === null) return <SignInPage />;
  if (signIn === undefined) {
    return (
      error && (
        <SignInFrame title="Headgate">
          <Failure error={error} onRetry={refetch} />
        </SignInFrame>
      )
    );
  }
  return (
    <SignInContext value={signIn}>
      <Pages key={`${signIn.csrf_token} ${signIn.role}`} role={signIn.role} />
      <Toasts />
    </SignInContext>
  );
}

/** Routes are in the URL's fragment, so that none can clash with an API route or appear in a proxy's log. */
function Pages({ role }: { readonly role: "admin" | "approver" }) {
  const [router, setRouter] = useState<Router | null>(null);
  useEffect(() => {
    const made = createHashRouter(routesFor(role));
    setRouter(made);
    return () => made.dispose();
  }, [role]);
  return router && <RouterProvider router={router} />;
}
