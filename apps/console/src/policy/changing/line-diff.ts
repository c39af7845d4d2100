/** Compares two texts line by line, for the policy diff. */

import { diff } from "@codemirror/merge";

export type Line = { readonly kind: "kept" | "removed" | "added"; readonly text: string };
export type Row = Line | { readonly kind: "gap"; readonly count: number };

const CONTEXT_LINES = 3;
/** The time limit of a diff. After it the diff is still correct, but may be longer than necessary. */
const DIFF_MS_MAX = 500;

export function diffLines(before: string, after: string): Line[] {
  const [old, fresh] = [linesOf(before), linesOf(after)];
  // The library compares characters, so each distinct line is encoded as one surrogate pair, which it never splits.
  const codes = new Map(
    [...new Set([...old, ...fresh])].map((line, index) => [line, String.fromCodePoint(0x10000 + index)]),
  );
  const coded = (lines: readonly string[]) => lines.map((line) => codes.get(line)).join("");
  const cut = (kind: Line["kind"], from: number, to: number) =>
    (kind === "added" ? fresh : old).slice(from / 2, to / 2).map((text) => ({ kind, text }));
  let at = 0;
  const lines = diff(coded(old), coded(fresh), { timeout: DIFF_MS_MAX }).flatMap(({ fromA, toA, fromB, toB }) => {
    const kept = cut("kept", at, fromA);
    at = toA;
    return [...kept, ...cut("removed", fromA, toA), ...cut("added", fromB, toB)];
  });
  return [...lines, ...cut("kept", at, 2 * old.length)];
}

/** Keeps the changed lines, their neighbours, and the lines that name their section and entry. The rest become gaps. */
export function withContext(lines: readonly Line[]): Row[] {
  const shown = new Set<number>();
  let parents: { readonly index: number; readonly depth: number }[] = [];
  for (const [index, { kind, text }] of lines.entries()) {
    const depth = text.search(/\S/);
    if (depth !== -1) parents = [...parents.filter((parent) => parent.depth < depth), { index, depth }];
    if (kind === "kept") continue;
    for (const parent of parents) shown.add(parent.index);
    for (let near = index - CONTEXT_LINES; near <= index + CONTEXT_LINES; near++) shown.add(near);
  }
  const rows: Row[] = [];
  for (const [index, line] of lines.entries()) {
    const last = rows.at(-1);
    if (shown.has(index)) rows.push(line);
    else if (last?.kind === "gap") rows[rows.length - 1] = { kind: "gap", count: last.count + 1 };
    else rows.push(shown.has(index + 1) ? line : { kind: "gap", count: 1 });
  }
  return rows;
}

function linesOf(text: string): string[] {
  return text === "" ? [] : text.trimEnd().split("\n");
}
