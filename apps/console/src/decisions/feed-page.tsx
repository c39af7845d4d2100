import { Page } from "../ui/page.tsx";

export function FeedPage() {
  return <Page title="Decisions">{null}</Page>;
}
