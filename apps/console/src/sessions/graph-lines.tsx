/** Draws the lines of the lineage graph, as an SVG behind its nodes. */

import { memo, useLayoutEffect, useRef, useState } from "react";
import styles from "./graph.module.css";
import { toneOf } from "./graph-node.tsx";
import type { Layout, Line } from "./layout.ts";
import type { Link } from "./lineage.ts";
import type { Selection } from "./selection.ts";

type Box = { readonly left: number; readonly right: number; readonly middle: number };

function boxesIn(frame: HTMLElement): Map<string, Box> {
  const origin = frame.getBoundingClientRect();
  const ends = [...frame.querySelectorAll<HTMLElement>("[data-end]")];
  return new Map(
    ends.map((end) => {
      const { left, right, top, height } = end.getBoundingClientRect();
      const box = { left: left - origin.left, right: right - origin.left, middle: top + height / 2 - origin.top };
      return [end.dataset.end ?? "", box];
    }),
  );
}

function curve(from: Box, to: Box): string {
  const bend = (from.right + to.left) / 2;
  return `M${from.right} ${from.middle}C${bend} ${from.middle} ${bend} ${to.middle} ${to.left} ${to.middle}`;
}

function lookOf({ links, ...ends }: Line, selection: Selection | null) {
  const lit = selection ? links.filter(({ from, to }) => selection.hasLink(from, to)) : links;
  const [first] = links;
  const stricter = (a: Link, b: Link) => (b.to.strictness > a.to.strictness ? b : a);
  const { to } = lit.reduce(stricter, lit[0] ?? first);
  const calls = links.reduce((sum, link) => sum + link.calls, 0);
  const isFolded = ends.from !== first.from.id || ends.to !== first.to.id;
  return {
    "data-folded": isFolded || undefined,
    "data-tone": to.column === "read" ? "plain" : toneOf(to),
    "data-emphasis": selection ? (lit.length > 0 ? "linked" : "faded") : undefined,
    strokeDasharray: links.some(({ isDecisive }) => isDecisive) ? undefined : "1 5",
    strokeWidth: isFolded ? 1.5 : 1.75 + Math.min(1, Math.log10(Math.max(1, calls)) / 3),
  };
}

type GraphLinesProps = { readonly layout: Layout; readonly selection: Selection | null };

/** The browser lays out the nodes, whatever their text and font size. This measures them and draws the lines to fit. */
export const GraphLines = memo(function GraphLines({ layout, selection }: GraphLinesProps) {
  const ref = useRef<SVGSVGElement>(null);
  const [boxes, setBoxes] = useState<ReadonlyMap<string, Box>>(new Map());
  useLayoutEffect(() => {
    const frame = ref.current?.parentElement;
    if (!frame) return;
    const measure = () => setBoxes(boxesIn(frame));
    const observer = new ResizeObserver(measure);
    observer.observe(frame);
    measure();
    return () => observer.disconnect();
  }, [layout]);
  const lines = layout.lines.map((line) => ({ line, look: lookOf(line, selection) }));
  const depth = ({ look }: (typeof lines)[number]) => Number(look["data-emphasis"] === "linked");
  return (
    <svg ref={ref} className={styles.lines} aria-hidden="true">
      {lines
        .sort((a, b) => depth(a) - depth(b))
        .map(({ line, look }) => {
          const [from, to] = [boxes.get(line.from), boxes.get(line.to)];
          return from && to && <path key={JSON.stringify([line.from, line.to])} d={curve(from, to)} {...look} />;
        })}
    </svg>
  );
});
