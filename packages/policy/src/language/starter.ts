import { z } from "zod";
import starter from "../../../../policies/starter.json" with { type: "json" };
import type { JsonObject } from "../arguments/json.ts";

/** As written, not normalised. TypeScript gives the entries of an imported list `undefined` fields, hence the parse. */
export const starterPolicy: JsonObject = z.record(z.string(), z.json()).parse(starter);
