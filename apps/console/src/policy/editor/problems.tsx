/** The list of the draft's errors and warnings, each of which links to its line. */

import type { Diagnostic } from "@codemirror/lint";
import { type Span, spanOf } from "@headgate/policy/file";
import { CircleAlert, CircleCheck, LoaderCircle, TriangleAlert } from "lucide-react";
import { useMemo } from "react";
import { Failure } from "../../ui/states.tsx";
import { Name, pluralize } from "../../ui/text.tsx";
import type { Draft } from "../draft/draft.ts";
import styles from "./editor.module.css";

type Problem = Diagnostic & { readonly line: number };

export function useProblems({ text, parsed, check: { findings } }: Draft): Problem[] {
  return useMemo(() => {
    function problem(severity: Problem["severity"], message: string, span: Span): Problem {
      const [from, to] = [Math.min(span[0], text.length), Math.min(span[1], text.length)];
      return { severity, message, from, to, line: text.slice(0, from).split("\n").length };
    }
    if (parsed.kind === "unreadable") return [problem("error", parsed.message, parsed.span)];
    const severity = findings?.valid ? "warning" : "error";
    return (findings?.problems ?? [])
      .map((each) => problem(severity, each.message, spanOf(each, parsed.document)))
      .sort((a, b) => a.from - b.from);
  }, [text, parsed, findings]);
}

type Props = {
  readonly problems: readonly Problem[];
  readonly check: Draft["check"];
  readonly onShow: (problem: Problem) => void;
};

export function Problems({ problems, check, onShow }: Props) {
  const { icon: Icon, tone, text } = summaryOf(problems, check);
  return (
    <section className={styles.problems} aria-label="Problems">
      <p role="status" aria-busy={check.isPending} data-tone={tone}>
        <Icon />
        {text}
      </p>
      <Failure error={check.error} onRetry={check.refetch} />
      {problems.length > 0 && (
        <ul>
          {problems.map((problem, index) => (
            <li key={index}>
              <button type="button" onClick={() => onShow(problem)}>
                <span className={styles.line}>Line {problem.line}</span> <Name text={problem.message} />
              </button>
            </li>
          ))}
        </ul>
      )}
    </section>
  );
}

/** A policy with errors has no warnings, so the problems are all of one kind. */
function summaryOf(problems: readonly Problem[], { isPending, error }: Draft["check"]) {
  if (isPending) return { icon: LoaderCircle, tone: "plain", text: "Checking" };
  if (error) return { icon: CircleAlert, tone: "danger", text: "The draft could not be checked" };
  if (problems.length === 0) return { icon: CircleCheck, tone: "good", text: "Valid, with no warnings" };
  return problems[0]?.severity === "error"
    ? { icon: CircleAlert, tone: "danger", text: pluralize(problems.length, "error") }
    : { icon: TriangleAlert, tone: "caution", text: `Valid, with ${pluralize(problems.length, "warning")}` };
}
