import { Page } from "../ui/page.tsx";

export function PolicyPage() {
  return <Page title="Policy">{null}</Page>;
}
