const KIB = 1024;
const MIB = 1024 * KIB;

/** Every size that Assay refuses past. docs/limits.md explains each. */
export const LIMITS = {
  requestBytes: 16 * MIB,
  jsonDepth: 64,
  subjectBytes: 4 * MIB,
  metadataBytes: 16 * KIB,
  metadataKeys: 50,
  rubricBytes: 1 * MIB,
  criteria: 500,
  nesting: 16,
  levels: 200,
  patternLength: 2000,
  patternSteps: 5000,
  keyLength: 100,
  samples: 9,
  panel: 5,
  callsPerEvaluation: 2000,
  templateBytes: 64 * KIB,
  renderedPromptBytes: 2 * MIB,
  modelReplyBytes: 1 * MIB,
  batchItems: 1_000_000,
  batchConcurrency: 64,
  fileBytes: 256 * MIB,
  yamlBytes: 4 * MIB,
  calibrationSamples: 200_000,
  unlabelledScores: 1_000_000,
  pageSize: 200,
} as const;
