/**
 * The report's components are drawn in two places: the console, and the HTML file that `--html` writes. This file
 * defines the few things that the two do differently.
 */
import { type ComponentType, createContext, type ReactNode, use } from "react";

/** What the surrounding page gives to the report's components. */
export type ReportHost = {
  /** Draws text that a user or an agent chose, so that it can neither hide a character nor reorder its neighbours. */
  readonly Text: ComponentType<{ readonly text: string; readonly columnsMax?: number }>;
  /** Wraps a session's name, in a link if there is a page to link to. */
  readonly SessionLink: ComponentType<{ readonly session: string; readonly children: ReactNode }>;
  /** Ends a list that is too long to draw at once. `summary` describes the rows that are left. */
  readonly MoreRows: ComponentType<{ readonly summary: string; readonly onShow: () => void }>;
  /** Formats seconds since 1970 as `2026-03-01 09:30:00`, in the zone that `timeZone` names. */
  readonly formatTime: (seconds: number) => string;
  readonly timeZone: string;
  /** Adapts a sentence that may name one of the command's options. */
  readonly reword: (sentence: string) => string;
};

/** Every page that draws the report must provide this context. */
export const ReportHostContext = createContext<ReportHost | null>(null);

export function useHost(): ReportHost {
  const host = use(ReportHostContext);
  if (!host) throw new Error("the report is drawn outside a ReportHostContext");
  return host;
}
