/** The policy that a new user starts from. */

import { z } from "zod";
import starter from "../../../../policies/starter.json" with { type: "json" };
import type { JsonObject } from "../arguments/json.ts";

/**
 * The starter policy as written. It is parsed because TypeScript adds `undefined` fields to an imported list's items.
 */
export const starterPolicy: JsonObject = z.record(z.string(), z.json()).parse(starter);
