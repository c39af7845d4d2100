import { useMutation } from "@tanstack/react-query";
import { useRef } from "react";
import { Link } from "react-router";
import { api, ask } from "../api/client.ts";
import { showChange } from "../settings/changes.ts";
import { places } from "../shell/places.ts";
import { Button } from "../ui/button.tsx";
import { listIn, TextField, textIn } from "../ui/fields.tsx";
import { Failure } from "../ui/states.tsx";
import { counted, Name } from "../ui/text.tsx";
import { Step } from "./step.tsx";
import styles from "./steps.module.css";

export function AgentStep({ agentIds: [first, ...others] }: { readonly agentIds: readonly string[] }) {
  const heading = useRef<HTMLHeadingElement>(null);
  const { mutate, isPending, error } = useMutation({
    mutationFn: (form: FormData) =>
      ask(api.POST("/v1/agents/registry", { body: { agent_id: textIn(form, "id"), tools: listIn(form, "tools") } })),
    onSuccess() {
      heading.current?.focus();
      return showChange("The agent is registered.");
    },
  });
  return (
    <Step number={1} title="Register an agent" isDone={first !== undefined} headingRef={heading}>
      {first === undefined ? (
        <form
          className="stack"
          onSubmit={(event) => {
            event.preventDefault();
            if (!isPending) mutate(new FormData(event.currentTarget));
          }}
        >
          <p className="quiet">A call is blocked unless its agent is registered and holds the tool.</p>
          <div className={styles.fields}>
            <TextField
              label="Agent id"
              name="id"
              defaultValue="my-agent"
              hint="Letters, digits and _ . -"
              isCode
              required
            />
            <TextField
              label="Its tools"
              name="tools"
              defaultValue="*"
              hint="Names or globs, with commas"
              isCode
              required
            />
          </div>
          <Failure error={error} />
          <div className="row">
            <Button type="submit" look="primary" isBusy={isPending}>
              Register the agent
            </Button>
          </div>
        </form>
      ) : (
        <p className="quiet">
          <Name text={first} isCode /> {others.length > 0 ? `and ${counted(others.length, "other")} are` : "is"}{" "}
          registered. <Link to={places.settings("agents")}>Manage agents</Link>
        </p>
      )}
    </Step>
  );
}
