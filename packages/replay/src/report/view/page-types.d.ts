/** The type of page.tsx, for programs that are checked without the `jsx` compiler option. */
import type { Clip, GateResult, Report } from "../wording.ts";

/** Renders the report as one self-contained HTML file. */
export function renderPage(report: Report, title: string, gate: GateResult | null, clip: Clip): string;
