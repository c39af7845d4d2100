/** Paging for lists that are too long to load whole. Only one page is kept, so a refresh costs one request. */
import { ChevronLeft, ChevronRight } from "lucide-react";
import { useState } from "react";
import { Button } from "./button.tsx";
import { More } from "./table.tsx";

export type Paging = {
  /** The cursor of the current page, or undefined on the first page. */
  readonly cursor: number | undefined;
  readonly cursors: readonly number[];
  readonly setCursors: (cursors: readonly number[]) => void;
};

/** Tracks the cursors of the pages visited. A new `subject`, such as another filter, returns to the first page. */
export function usePaging(subject = ""): Paging {
  const [state, setState] = useState<{ subject: string; cursors: readonly number[] }>({ subject, cursors: [] });
  if (state.subject !== subject) setState({ subject, cursors: [] });
  const cursors = state.subject === subject ? state.cursors : [];
  return { cursor: cursors.at(-1), cursors, setCursors: (cursors) => setState({ subject, cursors }) };
}

type PagerProps = { readonly paging: Paging; readonly next: number | null };

export function Pager({ paging: { cursor, cursors, setCursors }, next }: PagerProps) {
  if (cursors.length === 0 && next === null) return null;
  return (
    <More>
      <div className="row">
        <Button
          look="bare"
          icon={ChevronLeft}
          disabled={cursors.length === 0}
          onClick={() => setCursors(cursors.slice(0, -1))}
        >
          Previous
        </Button>
        <span className="quiet" role="status">
          Page {cursors.length + 1}
        </span>
        <Button
          look="bare"
          disabled={next === null}
          // While a page is loading, `next` still belongs to the previous page, so a second click is ignored.
          onClick={() => next === null || next === cursor || setCursors([...cursors, next])}
        >
          Next
          <ChevronRight />
        </Button>
      </div>
    </More>
  );
}
