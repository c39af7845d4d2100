/** docs/provenance.md states the same figures. */
export const provenanceLimits = {
  poolPrintsMax: { prompt: 8192, trusted: 8192, identifiers: 4096, words: 8192 },
  /** A sighting takes at least this much room, which bounds their number. */
  sightingPrintsMin: 32,
  writtenPrintsMax: 16_384,
  textCharsMax: 1024 * 1024,
  argumentPrintsMax: 1024,
  argumentCharsMax: 256 * 1024,
  /** With the folders above them. */
  itemsPerCallMax: 1000,
};
