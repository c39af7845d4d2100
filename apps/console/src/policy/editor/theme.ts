/** The policy editor's colours and layout. */

import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

/** Styles the marks of one severity. CodeMirror's own are data: images, which the content security policy refuses. */
const marksIn = (level: string, tone: string, style: string) => ({
  [`.cm-lintRange-${level}`]: {
    backgroundImage: "none",
    backgroundColor: `var(--${tone}-soft)`,
    textDecoration: `underline ${style} var(--${tone})`,
    textUnderlineOffset: "0.25em",
  },
  [`.cm-lint-marker-${level}`]: { content: "normal", backgroundColor: `var(--${tone}-solid)` },
  [`.cm-diagnostic-${level}`]: { borderLeftColor: `var(--${tone}-solid)` },
});

const CONTROL = {
  border: "1px solid var(--edge)",
  borderRadius: "var(--radius-small)",
  background: "var(--card)",
  fontSize: "inherit",
};

const frame = EditorView.theme({
  "&": { height: "clamp(20rem, 100dvh - 25rem, 60rem)", fontSize: "0.8125rem" },
  "&.cm-focused": { outline: "none" },
  "&.cm-focused::after": {
    content: '""',
    position: "absolute",
    inset: 0,
    zIndex: 300,
    border: "2px solid var(--accent)",
    pointerEvents: "none",
  },
  // A phone zooms in on smaller type.
  "@media (pointer: coarse)": { "&": { fontSize: "1rem" } },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.6" },
  ".cm-content": { padding: "0.6rem 0", caretColor: "var(--ink)" },
  ".cm-gutters": { border: "none", background: "var(--card)", color: "var(--quiet)" },
  ".cm-activeLine, .cm-activeLineGutter": { background: "none" },
  "&.cm-focused .cm-activeLine": { background: "color-mix(in srgb, var(--accent) 7%, transparent)" },
  "&.cm-focused .cm-activeLineGutter": { color: "var(--ink)" },
  ".cm-specialChar": {
    border: "1px dashed var(--caution)",
    borderRadius: "4px",
    background: "var(--caution-soft)",
    color: "var(--caution)",
  },
  ".cm-tooltip": {
    maxWidth: "min(46rem, 94vw)",
    overflow: "hidden",
    border: "1px solid var(--line)",
    borderRadius: "var(--radius-small)",
    background: "var(--card)",
    boxShadow: "0 8px 24px var(--shadow)",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul": { maxHeight: "16rem", fontFamily: "var(--mono)" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { padding: "0.3rem 0.6rem" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": {
    background: "var(--accent-soft)",
    boxShadow: "inset 3px 0 var(--accent)",
    color: "var(--ink)",
  },
  ".cm-completionMatchedText": { fontWeight: "700", textDecoration: "none" },
  ".cm-completionDetail": { marginLeft: "1em", color: "var(--quiet)", font: "1em var(--sans)" },
  ".cm-lint-marker": { width: "0.55em", height: "0.55em", margin: "0.4em 0 0 0.3em" },
  ".cm-lint-marker.cm-lint-marker-error": { borderRadius: "50%" },
  ".cm-panels": { background: "var(--sunken)", color: "var(--ink)" },
  ".cm-panels.cm-panels-bottom": { borderTop: "1px solid var(--line)" },
  ".cm-textfield": CONTROL,
  ".cm-button": CONTROL,
  ".cm-searchMatch": { background: "var(--note-soft)", outline: "1px solid var(--note)" },
  ...marksIn("error", "danger", "wavy"),
  ...marksIn("warning", "caution", "dotted"),
});

const colours = HighlightStyle.define([
  { tag: tags.propertyName, color: "var(--accent)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: [tags.labelName, tags.typeName, tags.keyword], color: "var(--note)" },
  { tag: [tags.separator, tags.punctuation, tags.bracket], color: "var(--quiet)" },
  { tag: tags.comment, color: "var(--quiet)", fontStyle: "italic" },
]);

export const theme = [frame, syntaxHighlighting(colours)];
