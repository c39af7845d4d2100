/** The URLs of the Policy page's tabs. */

import { urls } from "../shell/urls.ts";

export const tabs = {
  editor: urls.policy,
  try: `${urls.policy}/try`,
  replay: `${urls.policy}/replay`,
  shadow: `${urls.policy}/shadow`,
  versions: `${urls.policy}/versions`,
  enforcement: `${urls.policy}/enforcement`,
} as const;
