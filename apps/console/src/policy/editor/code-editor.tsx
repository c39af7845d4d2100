/** The CodeMirror editor, as a React component. */

import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { Transaction } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { type Ref, useEffectEvent, useImperativeHandle, useLayoutEffect, useRef } from "react";
import type { JsonSchema } from "../draft/json-schema.ts";
import { extensionsFor } from "./extensions.ts";

export type Editor = { readonly show: (problem: Diagnostic) => void };

type Props = {
  readonly ref: Ref<Editor>;
  readonly text: string;
  readonly schema: JsonSchema;
  readonly problems: readonly Diagnostic[];
  readonly hintId: string;
  readonly onEdit: (text: string) => void;
};

export function CodeEditor({ ref, text, schema, problems, hintId, onEdit }: Props) {
  const [parent, view] = [useRef<HTMLDivElement>(null), useRef<EditorView>(null)];
  const [edited, firstText] = [useEffectEvent(onEdit), useEffectEvent(() => text)];

  useLayoutEffect(() => {
    const listener = EditorView.updateListener.of(({ transactions, state }) => {
      if (transactions.some((each) => each.docChanged && !each.annotation(Transaction.remote)))
        edited(state.doc.toString());
    });
    const extensions = [extensionsFor(schema, hintId), listener];
    const made = new EditorView({ parent: parent.current ?? undefined, doc: firstText(), extensions });
    view.current = made;
    return () => made.destroy();
  }, [schema, hintId]);

  // This is a layout effect, since a later one could overwrite the next keystroke.
  useLayoutEffect(() => {
    const shown = view.current;
    if (!shown) return;
    if (shown.state.doc.toString() !== text) {
      const changes = { from: 0, to: shown.state.doc.length, insert: text };
      shown.dispatch({ changes, annotations: Transaction.remote.of(true) });
    }
    shown.dispatch(setDiagnostics(shown.state, problems));
  }, [text, problems]);

  useImperativeHandle(ref, () => ({
    show({ from, to }) {
      view.current?.focus();
      view.current?.dispatch({
        selection: { anchor: from, head: to },
        effects: EditorView.scrollIntoView(from, { y: "center" }),
      });
    },
  }));

  return <div ref={parent} />;
}
