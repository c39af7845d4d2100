/** The Policy page. It loads the saved policy, owns the draft, warns about weaknesses, and routes to the tabs. */

import { useState } from "react";
import { Navigate, Route, Routes } from "react-router";
import { ApiError } from "../api/errors.ts";
import { Badge } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { Page, Tabs } from "../ui/page.tsx";
import { Failure, Loaded, Notice } from "../ui/states.tsx";
import { ChangeDialog } from "./changing/change-dialog.tsx";
import { PolicyContext, tabs, usePolicyState } from "./context.ts";
import { useDraft } from "./draft/draft.ts";
import type { JsonSchema } from "./draft/json-schema.ts";
import { EditorTab } from "./editor/editor-tab.tsx";
import { EnforcementTab } from "./enforcement-tab.tsx";
import { FAILS_OPEN, failsOpen, SavedBadge } from "./mode.tsx";
import { type ActivePolicy, type Policy, savePolicy, useActivePolicy, usePolicySchema } from "./queries.ts";
import { ReplayTab } from "./replay/replay-tab.tsx";
import { ShadowTab } from "./replay/shadow-tab.tsx";
import { TryTab } from "./try/try-tab.tsx";
import { VersionsTab } from "./versions/versions-tab.tsx";

const TABS = [
  { to: tabs.editor, label: "Editor" },
  { to: tabs.try, label: "Try a flow" },
  { to: tabs.replay, label: "Replay" },
  { to: tabs.shadow, label: "Shadow" },
  { to: tabs.versions, label: "Versions" },
  { to: tabs.enforcement, label: "Enforcement" },
];

export function PolicyPage() {
  const [active, language] = [useActivePolicy(), usePolicySchema()];
  const both = {
    data: active.data && language.data && { ...active.data, ...language.data },
    error: active.error ?? language.error,
    refetch: () => Promise.all([active.refetch(), language.refetch()]),
  };
  return (
    <Page title="Policy" lead="What data may go where." actions={active.data && <Status {...active.data} />}>
      <Tabs label="Parts of the policy" tabs={TABS} />
      <Loaded query={both}>{(loaded) => <PolicyTabs {...loaded} />}</Loaded>
    </Page>
  );
}

function Status({ saved, tenant }: ActivePolicy) {
  return (
    <>
      {saved.policy && <span className="quiet">Version {saved.version}</span>}
      <SavedBadge saved={saved} />
      {tenant.mode === "monitor" && <Badge tone="caution">The tenant only monitors</Badge>}
    </>
  );
}

type PolicyTabsProps = ActivePolicy & { readonly schema: JsonSchema; readonly starter: Policy };

function PolicyTabs({ saved, tenant, schema, starter }: PolicyTabsProps) {
  const draft = useDraft(saved.policy ?? starter, saved.version, schema);
  const unreadable = `Version ${saved.version} is saved, and this server cannot read it. Open it under Versions to mend it.`;
  return (
    <PolicyContext value={{ saved, tenant, schema, draft }}>
      {saved.globally_disabled && (
        <Notice tone="caution">Flow control is off on this server, so no policy judges any call.</Notice>
      )}
      {saved.errors && <Failure error={new ApiError(422, unreadable, saved.errors)} />}
      {saved.typos && <Failure error={new ApiError(422, TYPOS, saved.typos)} />}
      <FailOpenNotice />
      <Routes>
        <Route index element={<EditorTab />} />
        <Route path="try" element={<TryTab />} />
        <Route path="replay" element={<ReplayTab />} />
        <Route path="shadow" element={<ShadowTab />} />
        <Route path="versions" element={<VersionsTab />} />
        <Route path="enforcement" element={<EnforcementTab />} />
        <Route path="*" element={<Navigate to={tabs.editor} replace />} />
      </Routes>
    </PolicyContext>
  );
}

const TYPOS = "This version has typos, so parts of it match nothing. It cannot be saved again until they are fixed.";

function FailOpenNotice() {
  const { policy } = usePolicyState().saved;
  const [isConfirming, setConfirming] = useState(false);
  const closed = { ...policy, fail_closed: true };
  return (
    <>
      {failsOpen(policy) && (
        <Notice tone="caution" action={<Button onClick={() => setConfirming(true)}>Fail closed</Button>}>
          <b>This policy fails open.</b> {FAILS_OPEN}
        </Notice>
      )}
      {policy && isConfirming && (
        <ChangeDialog
          title="Make the policy fail closed?"
          submitLabel="Save"
          next={closed}
          onSubmit={(version) => savePolicy(closed, version)}
          onClose={() => setConfirming(false)}
        >
          <p>In an outage, the calls that the policy concerns will be blocked. Other calls still go ahead.</p>
        </ChangeDialog>
      )}
    </>
  );
}
