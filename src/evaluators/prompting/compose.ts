import { LRUCache } from "lru-cache";
import shippedFrame from "../../../prompts/frame.mustache";
import type { Rubric } from "../../rubric/schema.ts";
import type { Settings } from "../../rubric/settings.ts";
import type { Leaf } from "../../rubric/tree.ts";
import type { EvaluatorInput, Prompt, PromptKind, Services } from "../contract.ts";
import { replySchema, shippedSchemas } from "../reply/schema.ts";
import { criteriaData, type PromptContext, sharedData } from "./data.ts";
import { pointedTo } from "./own-criteria.ts";
import { Renderer, render } from "./render.ts";

type Templates = Record<PromptKind, string>;

/** What a model is told about the leaves of one call. */
export interface Briefing {
  system: string;
  replySchema: Record<string, unknown>;
  tightReplySchema?: Record<string, unknown>;
}

/** The criterion template for each leaf, then the judge, then the frame around both. */
export function composeSystem(
  templates: Templates,
  leaves: readonly Leaf[],
  context: PromptContext,
  more: object = {},
): string {
  const shared = { ...sharedData(context, leaves), ...more };
  const parts = new Renderer();
  const criteria = criteriaData(context.version, leaves.map(pointedTo)).map((criterion) => ({
    ...criterion,
    text: parts.text(templates.criterion, { ...shared, criterion }),
  }));
  const judge = parts.text(templates.judge, { ...shared, criteria });
  return render(templates.frame, { ...shared, criteria, judge });
}

export function promptOf(services: Services, kind: PromptKind): Prompt {
  const prompt = services.prompts[kind];
  if (!prompt) throw new Error(`The evaluator's needs() did not name a ${kind} prompt.`);
  return prompt;
}

/** The prompts that `briefingFor` composes, for an evaluator's `needs`. */
export function promptNames(settings: Settings): Record<PromptKind, string> {
  return {
    frame: settings.systemPrompt ?? "default",
    judge: settings.judge ?? "default",
    criterion: settings.criterionPrompt ?? "default",
  };
}

const CACHED_CHARACTERS_PER_VERSION = 1_000_000;
const briefings = new WeakMap<Rubric, LRUCache<string, Briefing>>();

/** The system message and reply schema for some leaves, composed once for a rubric version. */
export function briefingFor(input: EvaluatorInput, leaves: readonly Leaf[]): Briefing {
  const { version, services, settings, subject } = input;
  const frame = promptOf(services, "frame");
  const judge = promptOf(services, "judge");
  const criterion = promptOf(services, "criterion");
  const key = JSON.stringify([
    [frame, judge, criterion].map(({ hash }) => hash),
    settings.mode,
    leaves.map((leaf) => leaf.key),
  ]);
  const published = version.unfilled ?? version;
  const cache = briefings.get(published) ?? newCache(published);
  const cached = cache.get(key);
  if (cached) return cached;

  // A user's template may name the subject's type or id, and then cannot be cached.
  let namesSubject = false;
  const watched = new Proxy(subject, {
    get(target, field) {
      namesSubject = true;
      return Reflect.get(target, field);
    },
  });
  const templates = { frame: frame.template, judge: judge.template, criterion: criterion.template };
  const system = composeSystem(templates, leaves, { version, settings, subject: watched });
  // A user's own frame may ask for long reasoning, which the tight schema would cut short.
  const schemas =
    frame.template === shippedFrame ? shippedSchemas(leaves) : { replySchema: replySchema(leaves) };
  const briefing = { system, ...schemas };
  if (!namesSubject) cache.set(key, briefing);
  return briefing;
}

function newCache(version: Rubric): LRUCache<string, Briefing> {
  const cache = new LRUCache<string, Briefing>({
    maxSize: CACHED_CHARACTERS_PER_VERSION,
    sizeCalculation: ({ system }, key) => system.length + key.length,
  });
  briefings.set(version, cache);
  return cache;
}
