/** The tab on which the user edits and saves the policy. */

import { History, Undo2 } from "lucide-react";
import { useId, useRef, useState } from "react";
import { Badge } from "../../ui/badge.tsx";
import { Button, ButtonLink } from "../../ui/button.tsx";
import { Card } from "../../ui/page.tsx";
import { Failure, Notice } from "../../ui/states.tsx";
import { describeConflict, draftBase } from "../changing/change-dialog.tsx";
import { SaveButton } from "../changing/save-button.tsx";
import { tabs, usePolicyState } from "../context.ts";
import { ReplaceDialog } from "../draft/draft-state.tsx";
import { CodeEditor, type Editor } from "./code-editor.tsx";
import styles from "./editor.module.css";
import { DownloadButton, OpenButton } from "./files.tsx";
import { Problems, useProblems } from "./problems.tsx";

export function EditorTab() {
  const { saved, schema, draft } = usePolicyState();
  const [hintId, editor, problems] = [useId(), useRef<Editor>(null), useProblems(draft)];
  const [fileError, setFileError] = useState<Error | null>(null);
  const title = <span className="row">Draft {draft.isEdited && <Badge tone="accent">Unsaved changes</Badge>}</span>;
  const actions = (
    <>
      <OpenButton onFailure={setFileError} />
      <DownloadButton />
      <DiscardButton />
      <ButtonLink icon={History} to={tabs.replay}>
        Replay it
      </ButtonLink>
      <SaveButton />
    </>
  );
  return (
    <>
      {!saved.configured && (
        <Notice>
          <b>No policy is saved, so no flow is judged.</b>{" "}
          {draft.isEdited
            ? "Save the draft when it is ready."
            : "This is the starter policy. Put in your own domains and tools, and save it. It begins in monitor mode, so it stops nothing."}
        </Notice>
      )}
      {draft.isOutdated && (
        <Notice tone="caution" action={<ButtonLink to={tabs.versions}>See what changed</ButtonLink>}>
          {describeConflict(draftBase(draft.baseVersion), saved.version)} The draft does not have those changes.
        </Notice>
      )}
      {!draft.isStored && (
        <Notice tone="caution">This browser cannot keep the draft. Save it or download it before you leave.</Notice>
      )}
      <Failure error={fileError} />
      <Card title={title} actions={actions} isFlush>
        <CodeEditor ref={editor} text={draft.text} {...{ schema, problems, hintId }} onEdit={draft.edit} />
        <Problems problems={problems} check={draft.check} onShow={(problem) => editor.current?.show(problem)} />
      </Card>
      <p id={hintId} className={styles.hint}>
        <span>
          YAML or JSON. Defaults are left out. Comments are not stored, so put a note in a <code>description</code>.
        </span>{" "}
        <span>
          <kbd>Ctrl Space</kbd> suggests, <kbd>Ctrl ]</kbd> indents, <kbd>Ctrl F</kbd> finds, and <kbd>Tab</kbd> leaves
          the editor.
        </span>
      </p>
    </>
  );
}

function DiscardButton() {
  const { saved, draft } = usePolicyState();
  const [isAsking, setAsking] = useState(false);
  return (
    <>
      {draft.isEdited && (
        <Button look="bare" icon={Undo2} onClick={() => setAsking(true)}>
          Discard
        </Button>
      )}
      {isAsking && (
        <ReplaceDialog onConfirm={draft.discard} onClose={() => setAsking(false)}>
          {saved.policy ? `version ${saved.version}` : "the starter policy"}
        </ReplaceDialog>
      )}
    </>
  );
}
