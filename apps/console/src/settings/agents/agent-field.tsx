import type { ComponentProps } from "react";
import { SelectField } from "../../ui/fields.tsx";
import { useAgents } from "./registry.ts";

type AgentFieldProps = Omit<ComponentProps<typeof SelectField>, "options" | "value"> & {
  /** What choosing no agent means. */
  readonly blank: string;
  /** It is offered even if it is no longer registered. */
  readonly value?: string;
};

/** A choice among the registered agents. */
export function AgentField({ blank, ...field }: AgentFieldProps) {
  const { data: agents = [], error, refetch } = useAgents();
  const ids = [...agents.map(({ agent_id }) => agent_id), ...(field.value ? [field.value] : [])];
  // An id of digits would come first, and be chosen, but for the default.
  const options = { "": blank, ...Object.fromEntries(ids.map((id) => [id, id])) };
  return (
    <SelectField
      options={options}
      defaultValue={field.value === undefined ? "" : undefined}
      {...field}
      {...(error && { hint: "The agents could not be loaded.", onFocus: () => refetch() })}
    />
  );
}
