import { Page } from "../ui/page.tsx";

export function InboxPage() {
  return <Page title="Approvals">{null}</Page>;
}
