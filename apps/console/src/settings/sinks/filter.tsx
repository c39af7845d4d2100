/** The filter that selects a sink's events: its form fields, and its summary. */
import type { Schemas } from "../../api/client.ts";
import { isKind, KINDS } from "../../decisions/event-text.ts";
import { CheckField, readList, SelectField, TextArea } from "../../ui/fields.tsx";
import { Facts } from "../../ui/page.tsx";
import { readChoice } from "../forms.ts";
import { Names } from "../listing.tsx";
import styles from "../settings.module.css";

type Filter = Schemas["SinkFilter"];

const SEVERITIES = { informational: "Any", low: "Low and above", medium: "Medium and above", high: "High" };

const LISTS = [
  { name: "actions", label: "Actions", placeholder: "block" },
  { name: "agents", label: "Agents", placeholder: "support-agent" },
  { name: "tools", label: "Tools", placeholder: "crm_*" },
  { name: "rules", label: "Rules", placeholder: "never-publish" },
] as const;

/** Reads the filter from the form. Returns null if every part is empty. */
export function readFilter(form: FormData): Filter | null {
  const unlessEmpty = <Item,>(items: Item[]) => (items.length > 0 ? items : undefined);
  const [actions, agents, tools, rules] = LISTS.map(({ name }) => unlessEmpty(readList(form, name, /\n/)));
  const kinds = unlessEmpty(form.getAll("kinds").map(String).filter(isKind));
  const severity = readChoice(form, "severity", SEVERITIES);
  const min_severity = severity === "informational" ? undefined : severity;
  const filter = { kinds, actions, agents, tools, rules, min_severity };
  return Object.values(filter).some(Boolean) ? filter : null;
}

export function FilterFields({ filter }: { readonly filter: Filter }) {
  const kinds: readonly string[] = filter.kinds ?? [];
  return (
    <div className="stack">
      <p className="quiet">An event must match each part that you fill in. Put each entry on a line of its own.</p>
      <fieldset className={styles.group}>
        <legend>Kinds</legend>
        <div className={`columns ${styles.choices}`}>
          {Object.entries(KINDS).map(([kind, label]) => (
            <CheckField key={kind} label={label} name="kinds" value={kind} defaultChecked={kinds.includes(kind)} />
          ))}
        </div>
      </fieldset>
      <div className="columns">
        {LISTS.map((list) => (
          <TextArea key={list.name} {...list} rows={2} defaultValue={filter[list.name]?.join("\n")} isCode />
        ))}
        <SelectField label="Severity" name="severity" options={SEVERITIES} defaultValue={filter.min_severity} />
      </div>
    </div>
  );
}

export function FilterFacts({ filter }: { readonly filter: Filter }) {
  if (Object.keys(filter).length === 0) return <p className="quiet">None: it gets every event.</p>;
  const lists = LISTS.map(({ name, label }) => [
    label,
    filter[name] && <Names key={name} of={filter[name]} shownMax={20} />,
  ]);
  return (
    <Facts
      of={{
        Kinds: filter.kinds?.map((kind) => KINDS[kind]).join(", "),
        ...Object.fromEntries(lists),
        Severity: filter.min_severity && SEVERITIES[filter.min_severity],
      }}
    />
  );
}
