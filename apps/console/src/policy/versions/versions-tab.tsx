/** The Versions tab, which lists the saved versions of the policy and shows the selected one. */

import { useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { FilePen, GitCommitVertical, Undo2 } from "lucide-react";
import { useState } from "react";
import { Link, useNavigate, useSearchParams } from "react-router";
import { api, type ResponseBody } from "../../api/client.ts";
import { Badge } from "../../ui/badge.tsx";
import { Button, ButtonLink } from "../../ui/button.tsx";
import { type Closable, DialogButton } from "../../ui/dialog.tsx";
import { Card, Tabs } from "../../ui/page.tsx";
import { EmptyCard, Failure, Loaded } from "../../ui/states.tsx";
import { More } from "../../ui/table.tsx";
import { Name } from "../../ui/text.tsx";
import { Time } from "../../ui/time.tsx";
import { ChangeDialog } from "../changing/change-dialog.tsx";
import { PolicyDiff } from "../changing/policy-diff.tsx";
import { tabs, usePolicyState } from "../context.ts";
import { ReplaceDialog } from "../draft/draft-state.tsx";
import { formatPolicy } from "../draft/format-policy.ts";
import { effectiveMode, ModeBadge } from "../mode.tsx";
import { announceSaved, FLOW, type Policy, storedKey } from "../queries.ts";
import styles from "./versions.module.css";

const PAGE_SIZE = 25;

type Version = ResponseBody<`${typeof FLOW}/policy/versions`>["versions"][number];

export function VersionsTab() {
  const { saved } = usePolicyState();
  const asked = useSearchParams()[0].get("version") ?? "";
  const selected = /^[1-9]\d*$/.test(asked) ? Number(asked) : saved.version;
  const listing = useInfiniteQuery({
    queryKey: storedKey("versions"),
    initialPageParam: 0,
    queryFn: ({ pageParam, signal }) =>
      api.GET(`${FLOW}/policy/versions`, {
        params: { query: { limit: PAGE_SIZE, before: pageParam || undefined } },
        signal,
      }),
    getNextPageParam: ({ next }) => next,
  });
  if (saved.version === 0) {
    return (
      <EmptyCard
        icon={GitCommitVertical}
        title="No version yet"
        action={<ButtonLink to={tabs.editor}>Write a policy</ButtonLink>}
      >
        Each save makes a version, which you can compare and roll back to.
      </EmptyCard>
    );
  }
  return (
    <div className={styles.versions}>
      <Card title="Versions" isFlush>
        <Loaded query={listing}>
          {({ pages }) => (
            <ol className={styles.list}>
              {pages
                .flatMap(({ versions }) => versions)
                .map((entry) => (
                  <Entry key={entry.version} entry={entry} isSelected={entry.version === selected} />
                ))}
            </ol>
          )}
        </Loaded>
        {listing.hasNextPage && (
          <More>
            <Button isBusy={listing.isFetchingNextPage} onClick={() => listing.fetchNextPage()}>
              Show older versions
            </Button>
          </More>
        )}
      </Card>
      <VersionCard version={selected} />
    </div>
  );
}

function Entry({ entry, isSelected }: { readonly entry: Version; readonly isSelected: boolean }) {
  const { version, deleted, restored_from, saved_at, key_name, key_id } = entry;
  const isCurrent = version === usePolicyState().saved.version;
  const change = deleted ? "Removed" : restored_from === null ? "Saved" : `Rolled back to ${restored_from}`;
  const author = key_name || key_id;
  return (
    <li>
      <Link to={`?version=${version}`} aria-current={isSelected || undefined}>
        <span className="row">
          <b>Version {version}</b> {isCurrent && <Badge tone="accent">Current</Badge>}
        </span>{" "}
        <span className="quiet">
          {change}
          {author && (
            <>
              {" "}
              by <Name text={author} />
            </>
          )}
        </span>{" "}
        <span className="quiet">
          <Time at={saved_at} as="date" />
        </span>
      </Link>
    </li>
  );
}

type Stored = { readonly version: number; readonly policy: Policy };

/** Loads the policy of one version. Version 0 stands for the time before the first save, and has no policy. */
function useVersion(version: number) {
  return useQuery({
    queryKey: ["policy-version", version],
    staleTime: Number.POSITIVE_INFINITY,
    async queryFn({ signal }) {
      if (version === 0) return null;
      return (await api.GET(`${FLOW}/policy/versions/{version}`, { params: { path: { version } }, signal })).policy;
    },
  });
}

/** Shows one version as a diff, and can roll back to it or open it as the draft. */
function VersionCard({ version }: { readonly version: number }) {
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
    announceSaved(await api.POST(`${FLOW}/policy/rollback`, { params: { query: { if_version } }, body: { version } }));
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
