import type { Problem } from "../core/errors.ts";
import { LIMITS } from "../core/limits.ts";
import { byteLength, isRecord, nestsDeeperThan } from "../core/values.ts";

function childrenOf(node: unknown): unknown[] {
  return isRecord(node) && Array.isArray(node.criteria) ? node.criteria : [];
}

function treeProblem(input: unknown): string | undefined {
  let count = 0;
  let level = childrenOf(input);
  for (let depth = 1; level.length > 0; depth++) {
    count += level.length;
    if (depth > LIMITS.nesting) return `Criteria nest over ${LIMITS.nesting} deep. Flatten them.`;
    if (count > LIMITS.criteria)
      return `There are over ${LIMITS.criteria} criteria. Split them up.`;
    level = level.flatMap(childrenOf);
  }
  return undefined;
}

function longListProblem(input: Record<string, unknown>): Problem | undefined {
  const named = isRecord(input.scales) ? input.scales : {};
  const scales = Object.values(named);
  const lengthOf = (list: unknown): number => (Array.isArray(list) ? list.length : 0);
  if (scales.length > LIMITS.criteria) {
    return { path: "scales", message: `There are over ${LIMITS.criteria} scales.` };
  }
  if (Object.keys(named).some((name) => [...name].length > LIMITS.keyLength)) {
    return { path: "scales", message: `A scale's name is over ${LIMITS.keyLength} characters.` };
  }
  if (scales.some((scale) => isRecord(scale) && lengthOf(scale.levels) > LIMITS.levels)) {
    return {
      path: "scales",
      message: `A scale has over ${LIMITS.levels} levels. Make it numeric.`,
    };
  }
  if (lengthOf(input.bands) > LIMITS.levels) {
    return { path: "bands", message: `There are over ${LIMITS.levels} bands.` };
  }
  return undefined;
}

/** The size or depth limit that raw input breaks. Checked before any code recurses into it. */
export function limitProblem(input: Record<string, unknown>): Problem | undefined {
  const message = treeProblem(input);
  if (message) return { path: "criteria", message };
  if (nestsDeeperThan(input, LIMITS.jsonDepth)) {
    return { path: "", message: `The rubric nests over ${LIMITS.jsonDepth} levels deep.` };
  }
  if (byteLength(JSON.stringify(input)) > LIMITS.rubricBytes) {
    return { path: "", message: `The rubric is over the limit of ${LIMITS.rubricBytes} bytes.` };
  }
  return longListProblem(input);
}
