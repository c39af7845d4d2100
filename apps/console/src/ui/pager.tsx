/** Paging for lists that are too long to load whole. Only one page is kept, so a refresh costs one request. */
import { ChevronLeft, ChevronRight } from "lucide-react";
import { useState } from "react";
import { Button } from "./button.tsx";
import { More } from "./table.tsx";

export type Paging = {
  /** The cursor of the current page, or undefined on the first page. */
  readonly cursor: number | undefined;
  readonly trail: readonly number[];
  readonly setTrail: (trail: readonly number[]) => void;
};

/** Tracks the cursors of the pages visited. A new `subject`, such as another filter, returns to the first page. */
export function usePaging(subject = ""): Paging {
  const [place, setPlace] = useState<{ subject: string; trail: readonly number[] }>({ subject, trail: [] });
  if (place.subject !== subject) setPlace({ subject, trail: [] });
  const trail = place.subject === subject ? place.trail : [];
  return { cursor: trail.at(-1), trail, setTrail: (trail) => setPlace({ subject, trail }) };
}

type PagerProps = { readonly paging: Paging; readonly next: number | null };

export function Pager({ paging: { cursor, trail, setTrail }, next }: PagerProps) {
  if (trail.length === 0 && next === null) return null;
  return (
    <More>
      <div className="row">
        <Button
          look="bare"
          icon={ChevronLeft}
          disabled={trail.length === 0}
          onClick={() => setTrail(trail.slice(0, -1))}
        >
          Previous
        </Button>
        <span className="quiet" role="status">
          Page {trail.length + 1}
        </span>
        <Button
          look="bare"
          disabled={next === null}
          // While a page is loading, `next` still belongs to the previous page, so a second click is ignored.
          onClick={() => next === null || next === cursor || setTrail([...trail, next])}
        >
          Next
          <ChevronRight />
        </Button>
      </div>
    </More>
  );
}
