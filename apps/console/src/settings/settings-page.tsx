/** The Settings page, which routes to its tabs. */

import { Navigate, Route, Routes, useLocation } from "react-router";
import { urls } from "../shell/urls.ts";
import { Page, Tabs } from "../ui/page.tsx";
import { AgentsTab } from "./agents/agents-tab.tsx";
import { KeysTab } from "./keys/keys-tab.tsx";
import { SignInTab } from "./sign-in/sign-in-tab.tsx";
import { SinkView } from "./sinks/sink-view.tsx";
import { SinksTab } from "./sinks/sinks-tab.tsx";
import { UpstreamsTab } from "./upstreams/upstreams-tab.tsx";

const TABS = [
  { to: urls.settings("agents"), label: "Agents" },
  { to: urls.settings("keys"), label: "Keys" },
  { to: urls.settings("upstreams"), label: "Upstreams" },
  { to: urls.settings("sinks"), label: "Sinks" },
  { to: urls.settings("sign-in"), label: "Sign-in" },
];

export function SettingsPage() {
  const { pathname } = useLocation();
  return (
    <Page title="Settings" lead="Who may use Headgate, and what it connects to.">
      <Tabs
        label="Parts of the settings"
        tabs={TABS.map((tab) => ({ ...tab, isCurrent: pathname.startsWith(tab.to) }))}
      />
      <Routes>
        <Route path="agents" element={<AgentsTab />} />
        <Route path="keys" element={<KeysTab />} />
        <Route path="upstreams" element={<UpstreamsTab />} />
        <Route path="sinks" element={<SinksTab />} />
        <Route path="sinks/:id" element={<SinkView />} />
        <Route path="sign-in" element={<SignInTab />} />
        <Route path="*" element={<Navigate to={urls.settings("agents")} replace />} />
      </Routes>
    </Page>
  );
}
