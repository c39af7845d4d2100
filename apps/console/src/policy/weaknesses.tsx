import { useState } from "react";
import { ApiError } from "../api/errors.ts";
import { Button } from "../ui/button.tsx";
import { Failure, Notice } from "../ui/states.tsx";
import { ChangeDialog } from "./changing/change-dialog.tsx";
import { savePolicy } from "./changing/saving.ts";
import { useSection } from "./context.ts";
import { FAILS_OPEN, failsOpen } from "./stance.tsx";

const SLIPS =
  "This version has typing slips, so parts of it match nothing. It cannot be saved again until they are mended.";

export function Slips({ of }: { readonly of: readonly string[] | undefined }) {
  return of ? <Failure error={new ApiError(422, SLIPS, of)} /> : null;
}

export function FailingOpen() {
  const { policy } = useSection().saved;
  const [isAsking, setAsking] = useState(false);
  const closed = { ...policy, fail_closed: true };
  return (
    <>
      {failsOpen(policy) && (
        <Notice tone="caution" action={<Button onClick={() => setAsking(true)}>Fail closed</Button>}>
          <b>This policy fails open.</b> {FAILS_OPEN}
        </Notice>
      )}
      {policy && isAsking && (
        <ChangeDialog
          title="Make the policy fail closed?"
          submitLabel="Save"
          next={closed}
          onSubmit={(version) => savePolicy(closed, version)}
          onClose={() => setAsking(false)}
        >
          <p>In an outage, the calls that the policy concerns will be blocked. Other calls still go ahead.</p>
        </ChangeDialog>
      )}
    </>
  );
}
