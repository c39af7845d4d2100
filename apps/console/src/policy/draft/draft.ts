/** The draft: the policy text that the user is editing, and the server's validation of it. */

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { api } from "../../api/client.ts";
import { FLOW, type Policy, retryWhileDown } from "../queries.ts";
import { formatPolicy } from "./format-policy.ts";
import type { JsonSchema } from "./json-schema.ts";
import { type ParsedDraft, parseDraft } from "./parse-draft.ts";
import { useSessionStorage } from "./session-storage.ts";

const TYPING_PAUSE_MS = 200;

export type Draft = ReturnType<typeof useDraft>;

/**
 * Keeps the draft for all the policy tabs. Until it is edited, it follows `start`: the saved policy, or the starter.
 */
export function useDraft(start: Policy, version: number, schema: JsonSchema) {
  const [edits, keep, isStored] = useSessionStorage<{ readonly text: string; readonly baseVersion: number }>("draft");
  const untouched = useMemo(() => formatPolicy(start, schema), [start, schema]);
  // If the edits equal the saved policy, as after a save whose response was lost, they are no longer out of date.
  const { text, baseVersion } = edits && edits.text !== untouched ? edits : { text: untouched, baseVersion: version };
  const parsed = useMemo(() => parseDraft(text), [text]);
  const check = useValidation(parsed);
  const edit = (text: string, from = baseVersion) => keep(text === untouched ? null : { text, baseVersion: from });
  return {
    text,
    /** The version that was in force when the edits began. */
    baseVersion,
    isEdited: text !== untouched,
    isOutdated: baseVersion !== version,
    isStored,
    parsed,
    check,
    edit,
    discard: () => keep(null),
  };
}

/** Validates the draft on the server. While a new text is being checked, the last findings stay, to avoid flicker. */
function useValidation(parsed: ParsedDraft) {
  const json = parsed.kind === "read" ? parsed.json : null;
  const { data, error, isPlaceholderData, refetch } = useQuery({
    queryKey: ["policy-check", json],
    enabled: json !== null,
    staleTime: Number.POSITIVE_INFINITY,
    gcTime: 0,
    refetchInterval: retryWhileDown,
    placeholderData: keepPreviousData,
    async queryFn({ signal }) {
      await new Promise((resolve) => setTimeout(resolve, TYPING_PAUSE_MS));
      const headers = { "content-type": "application/json" };
      return api.POST(`${FLOW}/validate`, { body: {}, bodySerializer: () => json, headers, signal });
    },
  });
  const isPending = json !== null && !error && (data === undefined || isPlaceholderData);
  const findings = json === null ? undefined : data;
  return { findings, isPending, error, refetch, policy: isPending ? null : (findings?.policy ?? null) };
}
