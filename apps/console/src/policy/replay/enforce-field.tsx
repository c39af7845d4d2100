import type { ComponentProps } from "react";
import { CheckField } from "../../ui/fields.tsx";

export function EnforceField(props: ComponentProps<"input">) {
  const label = (
    <>
      As if enforced <span className="quiet">(sets aside the monitor mode of the policies and of the tenant)</span>
    </>
  );
  return <CheckField label={label} {...props} />;
}
