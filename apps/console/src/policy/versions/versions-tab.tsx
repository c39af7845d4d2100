/** The Versions tab, which lists the saved versions of the policy. */

import { useInfiniteQuery } from "@tanstack/react-query";
import { GitCommitVertical } from "lucide-react";
import { Link, useSearchParams } from "react-router";
import { api, type ResponseBody, unwrap } from "../../api/client.ts";
import { Badge } from "../../ui/badge.tsx";
import { Button, ButtonLink } from "../../ui/button.tsx";
import { Card } from "../../ui/page.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { More } from "../../ui/table.tsx";
import { Name } from "../../ui/text.tsx";
import { Time } from "../../ui/time.tsx";
import { usePolicyState } from "../context.ts";
import { FLOW, storedKey } from "../queries.ts";
import { tabs } from "../tabs.ts";
import { VersionCard } from "./version-card.tsx";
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
      unwrap(
        api.GET(`${FLOW}/policy/versions`, {
          params: { query: { limit: PAGE_SIZE, before: pageParam || undefined } },
          signal,
        }),
      ),
    getNextPageParam: ({ next }) => next,
  });
  if (saved.version === 0) {
    return (
      <Card>
        <Empty
          icon={GitCommitVertical}
          title="No version yet"
          action={<ButtonLink to={tabs.editor}>Write a policy</ButtonLink>}
        >
          Each save makes a version, which you can compare and roll back to.
        </Empty>
      </Card>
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
