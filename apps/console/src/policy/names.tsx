/** Shows the names of rules, apps and tools in the policy tabs. */

import { Fragment } from "react";
import { Name } from "../ui/text.tsx";

/** Shows rule or app names, separated by commas. */
export function Names({ names }: { readonly names: readonly string[] }) {
  return (
    <span>
      {names.map((name, index) => (
        <Fragment key={name}>
          {index > 0 && ", "}
          <Name text={name} isCode />
        </Fragment>
      ))}
    </span>
  );
}

export function ToolName({ tool, route }: { readonly tool: string; readonly route: string }) {
  return (
    <span>
      <Name text={tool} isCode />
      {route && (
        <span className="quiet">
          {" on "}
          <Name text={route} isCode />
        </span>
      )}
    </span>
  );
}
