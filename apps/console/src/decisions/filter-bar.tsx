/** The form that edits the decision feed's filter. */

import { Search, X } from "lucide-react";
import { useState } from "react";
import { Button, iconOnly } from "../ui/button.tsx";
import { SelectField, submitTo, TextField } from "../ui/fields.tsx";
import { ACTIONS_OF, KINDS } from "./event-text.ts";
import styles from "./feed.module.css";
import { type Filter, kindOf, parseSeconds, SPANS } from "./filter.ts";

const NAMES = { agent: "Agent", tool: "Tool", rule_id: "Rule", session_id: "Session" } as const;
const TIMES = { "": "Any time", ...Object.fromEntries([...SPANS].map(([key, { label }]) => [key, label])) };

/** Formats a time for a `datetime-local` field. */
function localTime(time = ""): string {
  const date = new Date(parseSeconds(time) * 1000);
  const shifted = new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
  return Number.isNaN(shifted.getTime()) ? "" : shifted.toISOString().slice(0, 19);
}

type FilterBarProps = { readonly filter: Filter; readonly onChange: (filter: Filter) => void };

/** A choice from a list applies at once. Typed text applies when the form is submitted. */
export function FilterBar({ filter, onChange }: FilterBarProps) {
  const [draft, setDraft] = useState(filter);
  const [seen, setSeen] = useState(filter);
  const [wantsRange, setWantsRange] = useState(false);
  if (seen !== filter) {
    setSeen(filter);
    setDraft(filter);
  }
  function apply(changes: Filter): void {
    setDraft({ ...draft, ...changes });
    onChange(Object.fromEntries(Object.entries({ ...draft, ...changes }).filter(([, value]) => value)));
  }
  function clear(): void {
    setWantsRange(false);
    setDraft({});
    onChange({});
  }
  const text = (key: keyof Filter, label: string) => (
    <TextField
      key={key}
      label={label}
      placeholder="Any"
      value={draft[key] ?? ""}
      onChange={({ target }) => setDraft({ ...draft, [key]: target.value })}
    />
  );
  const time = (key: "since" | "until", label: string) => (
    <div className={styles.wide}>
      <TextField
        label={label}
        type="datetime-local"
        step={1}
        key={filter[key]}
        defaultValue={localTime(filter[key])}
        onChange={({ target }) => setDraft({ ...draft, [key]: target.value && String(parseSeconds(target.value)) })}
      />
    </div>
  );
  const kind = kindOf({ ...filter, kind: draft.kind });
  const actions = ACTIONS_OF[kind];
  const isRange = wantsRange || Boolean(filter.since ?? filter.until);
  return (
    <form aria-label="Filters" className={styles.filters} onSubmit={submitTo(() => apply({}))}>
      <SelectField
        label="Kind"
        options={{ ...KINDS, all: "Everything" }}
        value={kind}
        onChange={({ target }) => apply({ kind: target.value, action: "" })}
      />
      {actions ? (
        <SelectField
          label="Action"
          options={{
            "": "Any",
            ...(draft.action && !Object.hasOwn(actions, draft.action) && { [draft.action]: draft.action }),
            ...Object.fromEntries(Object.entries(actions).map(([action, { label }]) => [action, label])),
          }}
          value={draft.action ?? ""}
          onChange={({ target }) => apply({ action: target.value })}
        />
      ) : (
        text("action", "Action")
      )}
      <SelectField
        label="Time"
        options={{ ...TIMES, range: "Between…" }}
        value={isRange ? "range" : (draft.last ?? "")}
        onChange={({ target: { value } }) => {
          setWantsRange(value === "range");
          apply({ last: value === "range" ? "" : value, since: "", until: "" });
        }}
      />
      {(["agent", "tool", "rule_id", "session_id"] as const).map((key) => text(key, NAMES[key]))}
      {filter.request_id && text("request_id", "Request")}
      {filter.trace_id && text("trace_id", "Trace")}
      {filter.severity && text("severity", "Severity")}
      {isRange && time("since", "From")}
      {isRange && time("until", "Until")}
      <div className={styles.apply}>
        <Button type="submit" icon={Search} aria-label="Apply the filters" title="Apply the filters" />
        <Button {...iconOnly(X, "Clear the filters")} onClick={clear} />
      </div>
    </form>
  );
}
