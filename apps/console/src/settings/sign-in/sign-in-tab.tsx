/** The Sign-in tab of the settings: the single sign-on provider, and the people who are signed in. */

import { OpenSignIns } from "./open-sign-ins.tsx";
import { ProviderCard } from "./provider-card.tsx";

export function SignInTab() {
  return (
    <>
      <ProviderCard />
      <OpenSignIns />
    </>
  );
}
