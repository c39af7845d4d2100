import { useMutation } from "@tanstack/react-query";
import { useRef } from "react";
import { Link } from "react-router";
import { api, ask } from "../api/client.ts";
import { lapseOf } from "../policy/lapse.ts";
import { FLOW, type InForce } from "../policy/queries.ts";
import { places } from "../shell/places.ts";
import { Button, ButtonLink } from "../ui/button.tsx";
import { Failure } from "../ui/states.tsx";
import { announce } from "../ui/toasts.tsx";
import { refreshOverview } from "./queries.ts";
import { Step } from "./step.tsx";

export function PolicyStep({ enforcement }: { readonly enforcement: InForce }) {
  const { configured, version } = enforcement.saved;
  const heading = useRef<HTMLHeadingElement>(null);
  const { mutate, isPending, error } = useMutation({
    async mutationFn() {
      const { policy } = await ask(api.GET(`${FLOW}/template`));
      // Send the version, because someone else may have saved a policy since this page loaded it.
      return ask(api.PUT(`${FLOW}/policy`, { params: { query: { if_version: version } }, body: policy }));
    },
    onSuccess({ note }) {
      heading.current?.focus();
      announce(note);
    },
    onSettled: refreshOverview,
  });
  return (
    <Step number={2} title="Save a policy" isDone={configured} headingRef={heading}>
      {configured ? (
        <p className="quiet">
          Version {version} is saved. {lapseOf(enforcement)?.reasons.join(" ")}{" "}
          <Link to={places.policy}>Edit the policy</Link>
        </p>
      ) : (
        <>
          <p className="quiet">
            A policy says which tools are sensitive, and what may not go where. The starter knows common apps, and only
            reports until you set it to enforce.
          </p>
          <div className="row">
            <Button look="primary" isBusy={isPending} onClick={() => mutate()}>
              Save the starter policy
            </Button>
            <ButtonLink to={places.policy}>Open the editor</ButtonLink>
          </div>
        </>
      )}
      <Failure error={error} />
    </Step>
  );
}
