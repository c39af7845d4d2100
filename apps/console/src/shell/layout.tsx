/** The frame around every page: the navigation, the account controls and the main area. */

import { useMutation } from "@tanstack/react-query";
import { Activity, Inbox, LayoutDashboard, LogOut, Network, ScrollText, Settings } from "lucide-react";
import { useEffect, useRef } from "react";
import { NavLink, Outlet, useLocation, useSearchParams } from "react-router";
import { usePendingCount, useWatchRequests, WatchContext } from "../approvals/requests.ts";
import { signOut, useSignIn } from "../sign-in/current.ts";
import { Badge } from "../ui/badge.tsx";
import { Button, iconOnly } from "../ui/button.tsx";
import { Page } from "../ui/page.tsx";
import { Failure, Notice } from "../ui/states.tsx";
import { formatNumber, Name } from "../ui/text.tsx";
import styles from "./layout.module.css";
import mark from "./mark.svg";
import { ThemeButton } from "./theme-button.tsx";
import { urls } from "./urls.ts";

const SECTIONS = [
  { to: urls.overview, label: "Overview", icon: LayoutDashboard },
  { to: urls.decisions(), label: "Decisions", icon: Activity },
  { to: urls.approvals, label: "Approvals", icon: Inbox },
  { to: urls.policy, label: "Policy", icon: ScrollText },
  { to: urls.mandates, label: "Mandates", icon: Network },
  { to: "/settings", label: "Settings", icon: Settings },
];

export function Layout() {
  const { tenant_id, tenant_name, name, role } = useSignIn();
  const [watchError, pending] = [useWatchRequests(), usePendingCount()];
  const leaving = useMutation({ mutationFn: signOut });
  const main = useFocusOnNavigation();
  const linkedTenant = useSearchParams()[0].get("tenant") ?? tenant_id;
  return (
    <div className={styles.layout} data-role={role}>
      <header className={styles.side}>
        <button type="button" className={styles.skip} onClick={() => main.current?.focus()}>
          Skip to the content
        </button>
        <div className={styles.brand}>
          <img src={mark} alt="" width={28} height={28} />
          <div>
            <b>Headgate</b>
            <Name text={tenant_name} isClipped />
          </div>
        </div>
        <nav aria-label="Sections" className={styles.sections}>
          {SECTIONS.filter(({ to }) => role === "admin" || to === urls.approvals).map(({ to, label, icon: Icon }) => (
            <NavLink key={to} to={to}>
              <Icon />
              {label}
              {to === urls.approvals && pending > 0 && (
                <Badge tone="caution">
                  {formatNumber(pending)}
                  <span className="unseen"> pending</span>
                </Badge>
              )}
            </NavLink>
          ))}
        </nav>
        <div className={styles.account}>
          <div>
            <Name text={name} isClipped />
            <span>{role === "admin" ? "Admin" : "Approver"}</span>
          </div>
          <ThemeButton />
          <Button {...iconOnly(LogOut, "Sign out")} isBusy={leaving.isPending} onClick={() => leaving.mutate()} />
        </div>
      </header>
      <main ref={main} tabIndex={-1} className={`stack ${styles.main}`}>
        <Failure error={leaving.error} />
        <WatchContext value={watchError}>
          <div>
            {linkedTenant === tenant_id ? (
              <Outlet />
            ) : (
              <Page title="This link is for another tenant">
                <Notice tone="caution" action={<Button onClick={() => leaving.mutate()}>Sign in there</Button>}>
                  It leads to <Name text={linkedTenant} isCode />, and you are signed in to{" "}
                  <Name text={tenant_id} isCode />.
                </Notice>
              </Page>
            )}
          </div>
        </WatchContext>
      </main>
    </div>
  );
}

/**
 * Moves the focus to the main area after a navigation, as a page load would, so that a keyboard or a screen reader
 * continues from the new page. Switching tabs within a page leaves the focus on the tab.
 */
function useFocusOnNavigation() {
  const main = useRef<HTMLElement>(null);
  const { pathname } = useLocation();
  const shown = useRef(pathname);
  useEffect(() => {
    if (shown.current === pathname) return;
    shown.current = pathname;
    if (main.current?.contains(document.activeElement)) return;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [pathname]);
  return main;
}
