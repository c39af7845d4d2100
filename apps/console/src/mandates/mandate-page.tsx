import { Page } from "../ui/page.tsx";

export function MandatePage() {
  return <Page title="Mandate">{null}</Page>;
}
