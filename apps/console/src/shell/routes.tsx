/** The console's routes for each role. */

import { Compass } from "lucide-react";
import { Navigate, type RouteObject, useRouteError } from "react-router";
import { InboxPage } from "../approvals/inbox-page.tsx";
import { ButtonLink } from "../ui/button.tsx";
import { Card, Page } from "../ui/page.tsx";
import { Empty, Failure, Loading } from "../ui/states.tsx";
import { Layout } from "./layout.tsx";
import { urls } from "./urls.ts";

const FOR_ALL: RouteObject[] = [
  { path: "approvals", Component: InboxPage },
  {
    path: "approvals/:id",
    lazy: { Component: async () => (await import("../approvals/request-page.tsx")).RequestPage },
  },
];

/** Each page's code is fetched when it is first opened, so an approver's phone fetches none of these. */
const FOR_ADMINS: RouteObject[] = [
  { index: true, lazy: { Component: async () => (await import("../overview/overview-page.tsx")).OverviewPage } },
  { path: "decisions", lazy: { Component: async () => (await import("../decisions/feed-page.tsx")).FeedPage } },
  {
    path: "decisions/session",
    lazy: { Component: async () => (await import("../sessions/session-page.tsx")).SessionPage },
  },
  { path: "policy/*", lazy: { Component: async () => (await import("../policy/policy-page.tsx")).PolicyPage } },
  { path: "mandates", lazy: { Component: async () => (await import("../mandates/list-page.tsx")).ListPage } },
  {
    path: "mandates/:id",
    lazy: { Component: async () => (await import("../mandates/mandate-page.tsx")).MandatePage },
  },
  { path: "settings/*", lazy: { Component: async () => (await import("../settings/settings-page.tsx")).SettingsPage } },
  { path: "*", Component: NotFound },
];

const TO_APPROVALS: RouteObject[] = ["", "*"].map((path) => ({
  path,
  element: <Navigate to={urls.approvals} replace />,
}));

export function routesFor(role: "admin" | "approver"): RouteObject[] {
  // Copy each `lazy` object, because a router empties it after use and each sign-in has a router of its own.
  const children = [...FOR_ALL, ...(role === "admin" ? FOR_ADMINS : TO_APPROVALS)].map((route) =>
    typeof route.lazy === "object" ? { ...route, lazy: { ...route.lazy } } : route,
  );
  return [
    { path: "/", Component: Layout, children: [{ ErrorBoundary: RouteError, HydrateFallback: Loading, children }] },
  ];
}

function NotFound() {
  return (
    <Page title="No such page">
      <Card>
        <Empty
          icon={Compass}
          title="There is nothing at this address"
          action={<ButtonLink to={urls.overview}>Go to the overview</ButtonLink>}
        />
      </Card>
    </Page>
  );
}

/** The page for an error in a route. The usual cause is an upgraded server that no longer has the page's script. */
function RouteError() {
  const error = useRouteError();
  return (
    <Page title="This page cannot be shown">
      <Failure error={error instanceof Error ? error : new Error(String(error))} onRetry={() => location.reload()} />
    </Page>
  );
}
