/** The Policy page. It loads the saved policy, owns the draft, warns about weaknesses, and routes to the tabs. */

import { Navigate, Route, Routes } from "react-router";
import { ApiError } from "../api/errors.ts";
import { Badge } from "../ui/badge.tsx";
import { Page, Tabs } from "../ui/page.tsx";
import { Failure, Loaded, Notice } from "../ui/states.tsx";
import { SectionContext } from "./context.ts";
import { useDraft } from "./draft/draft.ts";
import type { JsonSchema } from "./draft/json-schema.ts";
import { EditorTab } from "./editor/editor-tab.tsx";
import { EnforcementTab } from "./enforcement-tab.tsx";
import { type InForce, type Policy, useInForce, useLanguage } from "./queries.ts";
import { ReplayTab } from "./replay/replay-tab.tsx";
import { ShadowTab } from "./replay/shadow-tab.tsx";
import { SavedBadge } from "./stance.tsx";
import { tabs } from "./tabs.ts";
import { TryTab } from "./try/try-tab.tsx";
import { VersionsTab } from "./versions/versions-tab.tsx";
import { FailingOpen, Slips } from "./weaknesses.tsx";

const TABS = [
  { to: tabs.editor, label: "Editor" },
  { to: tabs.try, label: "Try a flow" },
  { to: tabs.replay, label: "Replay" },
  { to: tabs.shadow, label: "Shadow" },
  { to: tabs.versions, label: "Versions" },
  { to: tabs.enforcement, label: "Enforcement" },
];

export function PolicyPage() {
  const [inForce, language] = [useInForce(), useLanguage()];
  const both = {
    data: inForce.data && language.data && { ...inForce.data, ...language.data },
    error: inForce.error ?? language.error,
    refetch: () => Promise.all([inForce.refetch(), language.refetch()]),
  };
  return (
    <Page title="Policy" lead="What data may go where." actions={inForce.data && <Status {...inForce.data} />}>
      <Tabs label="Parts of the policy" tabs={TABS} />
      <Loaded query={both}>{(loaded) => <Section {...loaded} />}</Loaded>
    </Page>
  );
}

function Status({ saved, tenant }: InForce) {
  return (
    <>
      {saved.policy && <span className="quiet">Version {saved.version}</span>}
      <SavedBadge saved={saved} />
      {tenant.mode === "monitor" && <Badge tone="caution">The tenant only monitors</Badge>}
    </>
  );
}

function Section({
  saved,
  tenant,
  schema,
  starter,
}: InForce & { readonly schema: JsonSchema; readonly starter: Policy }) {
  const draft = useDraft(saved.policy ?? starter, saved.version, schema);
  const unreadable = `Version ${saved.version} is saved, and this server cannot read it. Open it under Versions to mend it.`;
  return (
    <SectionContext value={{ saved, tenant, schema, draft }}>
      {saved.globally_disabled && (
        <Notice tone="caution">Flow control is off on this server, so no policy judges any call.</Notice>
      )}
      {saved.errors && <Failure error={new ApiError(422, unreadable, saved.errors)} />}
      <Slips of={saved.slips} />
      <FailingOpen />
      <Routes>
        <Route index element={<EditorTab />} />
        <Route path="try" element={<TryTab />} />
        <Route path="replay" element={<ReplayTab />} />
        <Route path="shadow" element={<ShadowTab />} />
        <Route path="versions" element={<VersionsTab />} />
        <Route path="enforcement" element={<EnforcementTab />} />
        <Route path="*" element={<Navigate to={tabs.editor} replace />} />
      </Routes>
    </SectionContext>
  );
}
