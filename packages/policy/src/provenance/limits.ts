/** The bounds on what is kept and read to trace values. docs/provenance.md states the same figures. */
export const provenanceLimits = {
  /** The most fingerprints that a session keeps in each pool. */
  poolFingerprintsMax: { prompt: 8192, trusted: 8192, identifiers: 4096, words: 8192 },
  /** A fingerprint set counts as at least this many fingerprints, which bounds the number of sets. */
  setFingerprintsMin: 32,
  /** The most fingerprints that a session keeps of what its own calls wrote. */
  writtenFingerprintsMax: 16_384,
  textCharsMax: 1024 * 1024,
  argumentFingerprintsMax: 1024,
  argumentCharsMax: 256 * 1024,
  /** The most stored items that one call may name, counting the folders above them. */
  itemsPerCallMax: 1000,
  /** The most relative names that could mean one of those items. An absolute path has one for each slash in it. */
  relativeNamesPerCallMax: 5000,
};
