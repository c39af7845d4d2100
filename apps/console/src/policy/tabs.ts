/** The URLs of the Policy page's tabs. */

import { places } from "../shell/places.ts";

export const tabs = {
  editor: places.policy,
  try: `${places.policy}/try`,
  replay: `${places.policy}/replay`,
  shadow: `${places.policy}/shadow`,
  versions: `${places.policy}/versions`,
  enforcement: `${places.policy}/enforcement`,
} as const;
