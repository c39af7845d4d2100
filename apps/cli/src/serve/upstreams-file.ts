import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { parsePolicyText } from "@headgate/display/policy";
import type { FrontSettings } from "@headgate/front/settings";
import { upstreamsIn } from "@headgate/front/upstreams-file";
import { Failure, messageOf } from "../failure.ts";

/** The file is JSON or YAML, read as a policy file is. */
export function readUpstreams(path: string | undefined, firstTenant: string): FrontSettings["upstreams"] {
  if (path === undefined) return [];
  try {
    return upstreamsIn(
      parsePolicyText(readFileSync(path), ["args", "env", "headers"]),
      dirname(resolve(path)),
      firstTenant,
    );
  } catch (error) {
    throw new Failure(`HEADGATE_UPSTREAMS_FILE: ${resolve(path)} cannot be used`, messageOf(error).split("\n"));
  }
}
