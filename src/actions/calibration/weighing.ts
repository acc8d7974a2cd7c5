// Turns a design, the labels and one judge's verdicts into what the statistics take.
import { sum } from "simple-statistics";
import type { Basis, CalibrationPair } from "../../api/calibration.ts";
import type { CalibrationInput } from "../../stats/calibration.ts";
import type { JudgeScore, Label } from "../../stats/confusion.ts";
import type { Stratum } from "../../stats/estimate.ts";
import { type Matches, type PeopleScores, pairsOf, peoplesLabel } from "./pairs.ts";
import type { Layer, SamplingDesign } from "./random-sample.ts";

/** A judge that has scored less of a layer than this may have scored only the labelled part. */
const SCORED_ENOUGH = 0.9;

export interface Evidence {
  design: SamplingDesign;
  people: PeopleScores;
  matched: Matches;
}

export interface Weighed {
  basis: Basis;
  /** What the headline figures rest on. */
  samples: (CalibrationPair & { id: string; weight: number })[];
  /** The pairs that were chosen, where the headline does not rest on them. */
  others: CalibrationPair[];
  /** The digest and weight of each subject that was drawn and has no label to use. */
  unanswered: Map<string, number>;
  /** The same for each that has a label, and no verdict from this judge. */
  unjudged: Map<string, number>;
  /** The share of the traffic that is in no layer with a pair. */
  unreached: number;
}

/** The layers without the labels that the judge was tuned on. The rest is still a random sample. */
function cleanLayers({ design, matched }: Evidence): Layer[] {
  return design.layers.map(({ drawn, ...layer }) => {
    const kept = drawn.filter((digest) => !matched.tunedOn.has(digest));
    const more = (drawn.length - kept.length) / Math.max(1, layer.undrawn.length);
    const size = layer.undrawn.length > 0 ? { scale: layer.scale + more } : {};
    return { ...layer, ...size, drawn: kept };
  });
}

function sizeOf({ scale, drawn, undrawn }: Layer): number {
  return drawn.length + scale * undrawn.length;
}

/** For one criterion, or without a key for the overall score. */
export function weigh(evidence: Evidence, key?: string): Weighed {
  const { design, people, matched } = evidence;
  const judged = new Set(matched.matches.map(({ verdict }) => verdict.digest));
  const layers = cleanLayers(evidence);
  // A judge answers for the traffic since it was first used, and not for the layers before.
  const since = layers.find(({ drawn }) => drawn.some((digest) => judged.has(digest)))?.end ?? "";
  const own = layers.filter(({ end }) => end >= since);
  const weights = new Map<string, number>();
  for (const layer of own) {
    const weight = sizeOf(layer) / layer.drawn.length;
    for (const digest of layer.drawn) weights.set(digest, (weights.get(digest) ?? 0) + weight);
  }
  const pairs = pairsOf(matched.matches, key).map((pair) => ({ ...pair, id: pair.evaluationId }));
  const samples = pairs.flatMap((pair) => {
    const weight = weights.get(pair.subjectDigest);
    return weight ? { ...pair, weight } : [];
  });
  if (samples.length === 0) {
    const alike = pairs.map((pair) => ({ ...pair, weight: 1 }));
    return {
      basis: "chosen",
      samples: alike,
      others: [],
      unanswered: new Map(),
      unjudged: new Map(),
      unreached: 0,
    };
  }
  const paired = new Set(pairs.map(({ subjectDigest }) => subjectDigest));
  // An example that someone picked by hand may have been picked for being a mistake.
  const isUnanswered = (digest: string): boolean =>
    matched.examples.has(digest) ||
    (!paired.has(digest) && peoplesLabel(people.get(digest) ?? [], key) === undefined);
  // An erased subject cannot be judged again. Erasure ignores verdicts, so it biases nothing.
  const isUnjudged = (digest: string): boolean =>
    !judged.has(digest) && !isUnanswered(digest) && !people.get(digest)?.[0]?.review.erasedAt;
  const undrawn = own.filter(({ drawn }) => drawn.length === 0);
  return {
    basis: design.isCensus ? "all" : "random",
    samples,
    others: pairs.filter(({ subjectDigest }) => !weights.has(subjectDigest)),
    unanswered: new Map([...weights].filter(([digest]) => isUnanswered(digest))),
    unjudged: new Map([...weights].filter(([digest]) => isUnjudged(digest))),
    unreached: sum(undrawn.map(sizeOf)) / sum(own.map(sizeOf)),
  };
}

/** The strata for estimating the traffic's pass rate, and the drawn subjects that lack a pair. */
export function withTraffic(
  evidence: Evidence,
  { basis, samples, unanswered, unjudged }: Weighed,
  scoreOf: (digest: string) => JudgeScore | undefined,
  key?: string,
): Pick<CalibrationInput, "strata" | "missing"> {
  const labelOf = (digest: string): Label | undefined =>
    peoplesLabel(evidence.people.get(digest) ?? [], key) ?? undefined;
  const missing = [
    ...[...unanswered].map(([digest, weight]) => ({ ...scoreOf(digest), weight })),
    ...[...unjudged].flatMap(([digest, weight]) => {
      const label = labelOf(digest);
      return label ? { ...label, weight } : [];
    }),
  ];
  if (basis === "chosen") return { missing, strata: [] };
  const pairs = new Map(samples.map((pair) => [pair.subjectDigest, pair]));
  const strata = cleanLayers(evidence).map((layer): Stratum => {
    const answered = layer.drawn.filter((digest) => !unanswered.has(digest));
    const labelled = answered.flatMap((digest) => {
      const label = pairs.get(digest) ?? labelOf(digest);
      if (!label) return [];
      const { expected, peopleVeto } = label;
      return { expected, peopleVeto, actual: null, ...scoreOf(digest) };
    });
    const skipped = layer.drawn.length - answered.length;
    // People found the criterion not to apply to the others, and so to their share of the layer.
    const applies = layer.drawn.length > 0 ? (labelled.length + skipped) / layer.drawn.length : 1;
    const scores = layer.undrawn.flatMap((digest) => scoreOf(digest) ?? []);
    const isScored = scores.length >= SCORED_ENOUGH * applies * layer.undrawn.length;
    return { size: sizeOf(layer) * applies, labelled, skipped, unlabelled: isScored ? scores : [] };
  });
  const capped = { size: evidence.design.frame.capped, labelled: [], skipped: 0, unlabelled: [] };
  return { missing, strata: [...strata, capped].filter(({ size }) => size > 0) };
}
