/** The buttons that open a file as the draft, and download the draft. */

import { decodeText, FILE_BYTES_MAX } from "@headgate/policy/file";
import { Download, FolderOpen } from "lucide-react";
import { useRef, useState } from "react";
import { Button } from "../../ui/button.tsx";
import { saveFile } from "../../ui/download.ts";
import { Name } from "../../ui/text.tsx";
import { announce } from "../../ui/toasts.tsx";
import { usePolicyState } from "../context.ts";
import { ReplaceDialog } from "../draft/draft-state.tsx";

type Opened = { readonly name: string; readonly text: string };

export function OpenButton({ onFailure }: { readonly onFailure: (error: Error | null) => void }) {
  const { draft } = usePolicyState();
  const picker = useRef<HTMLInputElement>(null);
  const [waiting, setWaiting] = useState<Opened | null>(null);

  function take({ text }: Opened): void {
    draft.edit(text);
    announce("The file is now the draft. It is not saved yet.");
  }

  async function open(file: File): Promise<void> {
    try {
      if (file.size > FILE_BYTES_MAX) throw new Error(`it is larger than ${FILE_BYTES_MAX} bytes`);
      const opened = { name: file.name, text: decodeText(new Uint8Array(await file.arrayBuffer())) };
      onFailure(null);
      (draft.isEdited ? setWaiting : take)(opened);
    } catch (error) {
      onFailure(new Error(`${file.name}: ${error instanceof Error ? error.message : error}`));
    }
  }

  return (
    <>
      <Button look="bare" icon={FolderOpen} onClick={() => picker.current?.click()}>
        Open a file
      </Button>
      <input
        ref={picker}
        type="file"
        hidden
        onChange={({ currentTarget: input }) => {
          const file = input.files?.[0];
          if (file) void open(file);
          // Without this, the same file could not be picked twice.
          input.value = "";
        }}
      />
      {waiting && (
        <ReplaceDialog onConfirm={() => take(waiting)} onClose={() => setWaiting(null)}>
          <Name text={waiting.name} isCode />
        </ReplaceDialog>
      )}
    </>
  );
}

export function DownloadButton() {
  const { draft } = usePolicyState();
  return (
    <Button look="bare" icon={Download} onClick={() => saveFile("policy.yaml", draft.text)}>
      Download
    </Button>
  );
}
