/** Reads the gateway's upstreams from the file that HEADGATE_UPSTREAMS_FILE names. */

import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { Failure, messageOf } from "@headgate/common/errors";
import type { FrontSettings } from "@headgate/front/settings";
import { upstreamsIn } from "@headgate/front/upstreams-file";
import { parsePolicyText } from "@headgate/policy/file";

/** Reads and checks the file, which is JSON or YAML, and is parsed as a policy file is. */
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
