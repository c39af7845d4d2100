/** The card that shows one policy version as a diff, and can roll back to it or open it as the draft. */

import { useQuery } from "@tanstack/react-query";
import { FilePen, Undo2 } from "lucide-react";
import { useState } from "react";
import { useNavigate, useSearchParams } from "react-router";
import { api, unwrap } from "../../api/client.ts";
import { Button } from "../../ui/button.tsx";
import { type Closable, DialogButton } from "../../ui/dialog-button.tsx";
import { Card, Tabs } from "../../ui/page.tsx";
import { Failure, Loaded } from "../../ui/states.tsx";
import { ChangeDialog } from "../changing/change-dialog.tsx";
import { PolicyDiff } from "../changing/policy-diff.tsx";
import { usePolicyState } from "../context.ts";
import { formatPolicy } from "../draft/format-policy.ts";
import { ReplaceDialog } from "../draft/replace-dialog.tsx";
import { effectiveMode, ModeBadge } from "../mode.tsx";
import { announceSaved, FLOW, type Policy } from "../queries.ts";
import { tabs } from "../tabs.ts";
import styles from "./versions.module.css";

type Stored = { readonly version: number; readonly policy: Policy };

/** Loads the policy of one version. Version 0 stands for the time before the first save, and has no policy. */
function useVersion(version: number) {
  return useQuery({
    queryKey: ["policy-version", version],
    staleTime: Number.POSITIVE_INFINITY,
    queryFn: async ({ signal }) =>
      version === 0
        ? null
        : (await unwrap(api.GET(`${FLOW}/policy/versions/{version}`, { params: { path: { version } }, signal })))
            .policy,
  });
}

export function VersionCard({ version }: { readonly version: number }) {
  const { saved } = usePolicyState();
  const isCurrent = version === saved.version;
  const isAgainstCurrent = useSearchParams()[0].get("against") === "current" && !isCurrent;
  const otherVersion = isAgainstCurrent ? saved.version : version - 1;
  const [{ data: policy, error, refetch }, other] = [useVersion(version), useVersion(otherVersion)];
  const comparisons = [
    { to: `?version=${version}`, label: "Against the one before", isCurrent: !isAgainstCurrent },
    { to: `?version=${version}&against=current`, label: "Against the current one", isCurrent: isAgainstCurrent },
  ];
  const title = (
    <span className="row">
      Version {version} {policy !== undefined && <ModeBadge mode={effectiveMode(policy)} />}
    </span>
  );
  const actions = policy && (
    <>
      <OpenAsDraft version={version} policy={policy} />
      {!isCurrent && <RollBack version={version} policy={policy} />}
    </>
  );
  const label = otherVersion === 0 ? "The first policy" : `From version ${otherVersion} to ${version}`;
  return (
    <div className={styles.detail}>
      <Card title={title} actions={actions}>
        {!isCurrent && <Tabs label="Comparisons" tabs={comparisons} />}
        {error ? (
          <Failure error={error} onRetry={refetch} />
        ) : (
          <Loaded
            query={{ data: policy === undefined ? undefined : other.data, error: other.error, refetch: other.refetch }}
          >
            {(before) => <PolicyDiff before={before} after={policy ?? null} label={label} />}
          </Loaded>
        )}
      </Card>
    </div>
  );
}

function OpenAsDraft({ version, policy }: Stored) {
  const { saved, schema, draft } = usePolicyState();
  const [isConfirming, setConfirming] = useState(false);
  const navigate = useNavigate();
  function open(): void {
    draft.edit(formatPolicy(policy, schema), saved.version);
    void navigate(tabs.editor);
  }
  return (
    <>
      <Button icon={FilePen} onClick={draft.isEdited ? () => setConfirming(true) : open}>
        Open as the draft
      </Button>
      {isConfirming && (
        <ReplaceDialog onConfirm={open} onClose={() => setConfirming(false)}>
          version {version}
        </ReplaceDialog>
      )}
    </>
  );
}

function RollBack({ version, policy }: Stored) {
  async function rollBack(if_version: number): Promise<void> {
    announceSaved(
      await unwrap(api.POST(`${FLOW}/policy/rollback`, { params: { query: { if_version } }, body: { version } })),
    );
  }
  const dialog = (closable: Closable) => (
    <ChangeDialog
      title={`Roll back to version ${version}?`}
      submitLabel="Roll back"
      next={policy}
      onSubmit={rollBack}
      {...closable}
    >
      <p>It is saved again as a new version, and holds from the next call.</p>
    </ChangeDialog>
  );
  return (
    <DialogButton look="primary" icon={Undo2} dialog={dialog}>
      Roll back to this
    </DialogButton>
  );
}
