import type { Open } from "@headgate/analysis";
import type { Codecs } from "@headgate/schemas";
import type { Shelf } from "../protocol.ts";

/** A tenant's history, and the means to read it. */
export type Source = { readonly tenant: string; readonly shelf: Shelf; readonly codecs: Codecs; readonly open: Open };
