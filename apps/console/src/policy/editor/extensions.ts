/** The CodeMirror extensions of the policy editor. */

import { autocompletion, type CompletionContext } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { lintGutter, nextDiagnostic } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import type { Extension } from "@codemirror/state";
import {
  EditorView,
  highlightActiveLine,
  highlightActiveLineGutter,
  highlightSpecialChars,
  keymap,
  lineNumbers,
} from "@codemirror/view";
import { escapeOf, UNPRINTABLE } from "@headgate/common/invisible-characters";
import type { JsonSchema } from "../draft/json-schema.ts";
import { suggestionsAt } from "./suggestions.ts";
import { theme } from "./theme.ts";

/** Builds the extensions. The Tab key is left unbound, so that it moves the focus out of the editor. */
export function extensionsFor(schema: JsonSchema, hintId: string): Extension {
  const nonce = document.querySelector<HTMLMetaElement>("meta[name=style-nonce]")?.content ?? "";
  return [
    EditorView.cspNonce.of(nonce),
    EditorView.contentAttributes.of({ "aria-label": "The draft, as YAML", "aria-describedby": hintId, tabindex: "0" }),
    EditorView.lineWrapping,
    lintGutter(),
    lineNumbers(),
    highlightActiveLine(),
    highlightActiveLineGutter(),
    highlightSpecialChars({ addSpecialChars: UNPRINTABLE, render: reveal }),
    EditorView.domEventHandlers({ beforeinput: insertAcrossLines }),
    history(),
    yaml(),
    autocompletion({
      override: [(context) => complete(context, schema)],
      icons: false,
      interactionDelay: 0,
      activateOnCompletion: ({ apply }) => String(apply).endsWith(": "),
    }),
    keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap, { key: "F8", run: nextDiagnostic }]),
    theme,
  ];
}

/**
 * Dictation and a phone's keyboard insert several lines at once. Left to the browser, that can join two lines
 * elsewhere in a long draft. And to type over several it adds inline styles, which the CSP refuses.
 */
function insertAcrossLines({ inputType, data, cancelable }: InputEvent, view: EditorView): boolean {
  const { state } = view;
  const { from, to } = state.selection.main;
  if (inputType !== "insertText" || !data || !cancelable) return false;
  if (!/[\r\n]/.test(data) && to <= state.doc.lineAt(from).to) return false;
  view.dispatch(state.replaceSelection(data), { scrollIntoView: true, userEvent: "input.type" });
  return true;
}

function reveal(code: number): HTMLElement {
  const textContent = escapeOf(String.fromCodePoint(code));
  return Object.assign(document.createElement("span"), {
    className: "cm-specialChar",
    title: "An invisible character",
    textContent,
  });
}

function complete(context: CompletionContext, schema: JsonSchema) {
  const { state, pos, explicit } = context;
  const from = context.matchBefore(/\w[\w.-]*$/)?.from ?? pos;
  if (from === pos && !explicit && !context.matchBefore(/: $/)) return null;
  const to = pos + (/^[\w.-]*/.exec(state.sliceDoc(pos, state.doc.lineAt(pos).to))?.[0].length ?? 0);
  const options = suggestionsAt(state.sliceDoc(0, from), state.sliceDoc(to), schema);
  return { from, to: to > pos ? to : undefined, options, validFor: /^[\w.-]*$/ };
}
