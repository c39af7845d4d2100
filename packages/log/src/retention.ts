/** How long a tombstone outlives the records it removed, for readers that saw those and have yet to see it. */
export const TOMBSTONE_KEPT_MS = 86_400_000;
