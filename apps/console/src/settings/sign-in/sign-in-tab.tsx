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
