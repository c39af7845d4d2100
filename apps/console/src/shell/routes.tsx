/** The console's routes for each role. */

import { Compass } from "lucide-react";
import type { ComponentType } from "react";
import { Navigate, type RouteObject, useRouteError } from "react-router";
import { InboxPage } from "../approvals/inbox-page.tsx";
import { ButtonLink } from "../ui/button.tsx";
import { Page } from "../ui/page.tsx";
import { EmptyCard, Failure, Loading } from "../ui/states.tsx";
import { Layout } from "./layout.tsx";
import { urls } from "./urls.ts";

/** A route whose code is fetched when it is first opened, so an approver's phone fetches none of the admins' pages. */
function lazyRoute(path: string, load: () => Promise<ComponentType>): RouteObject {
  return { ...(path === "" ? { index: true } : { path }), lazy: { Component: load } };
}

const adminRoutes = (): RouteObject[] => [
  lazyRoute("", async () => (await import("../overview/overview-page.tsx")).OverviewPage),
  lazyRoute("decisions", async () => (await import("../decisions/feed-page.tsx")).FeedPage),
  lazyRoute("decisions/session", async () => (await import("../sessions/session-page.tsx")).SessionPage),
  lazyRoute("policy/*", async () => (await import("../policy/policy-page.tsx")).PolicyPage),
  lazyRoute("mandates", async () => (await import("../mandates/list-page.tsx")).ListPage),
  lazyRoute("mandates/:id", async () => (await import("../mandates/mandate-page.tsx")).MandatePage),
  lazyRoute("settings/*", async () => (await import("../settings/settings-page.tsx")).SettingsPage),
  { path: "*", Component: NotFound },
];

const TO_APPROVALS: RouteObject[] = ["", "*"].map((path) => ({
  path,
  element: <Navigate to={urls.approvals} replace />,
}));

/** Makes new routes each time, because a router empties a route's `lazy` object after use. */
export function routesFor(role: "admin" | "approver"): RouteObject[] {
  const children = [
    { path: "approvals", Component: InboxPage },
    lazyRoute("approvals/:id", async () => (await import("../approvals/request-page.tsx")).RequestPage),
    ...(role === "admin" ? adminRoutes() : TO_APPROVALS),
  ];
  return [
    { path: "/", Component: Layout, children: [{ ErrorBoundary: RouteError, HydrateFallback: Loading, children }] },
  ];
}

function NotFound() {
  return (
    <Page title="No such page">
      <EmptyCard
        icon={Compass}
        title="There is nothing at this address"
        action={<ButtonLink to={urls.overview}>Go to the overview</ButtonLink>}
      />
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
