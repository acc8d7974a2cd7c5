// Has a model distil guidelines from the judge's mistakes, and people's reasons on them.
import wording from "../../../../prompts/parts/guidelines.mustache";
import type { CalibrationPair } from "../../../api/calibration.ts";
import type { Evaluation } from "../../../api/evaluations.ts";
import { AssayError, JudgeFailure } from "../../../core/errors.ts";
import { LIMITS } from "../../../core/limits.ts";
import { clipped } from "../../../core/phrases.ts";
import type { Context } from "../../../engine/context.ts";
import { modelLeaves } from "../../../evaluators/model-leaves.ts";
import type { Plan } from "../../../evaluators/plan.ts";
import { render } from "../../../evaluators/prompting/render.ts";
import { valuesOf } from "../../../evaluators/reply/json.ts";
import type { ChatRequest } from "../../../models/calls.ts";
import type { Candidate } from "../../../models/routing.ts";
import { isAnswered } from "../../../rubric/answers.ts";
import { bothWays } from "../../../rubric/corrections.ts";
import { usableGuidelines } from "../../../rubric/own-words.ts";
import type { Answer } from "../../../rubric/result.ts";
import { peoplePass } from "../../../stats/confusion.ts";
import { findEvaluation } from "../../../store/history/evaluations.ts";
import { evaluationView } from "../../../store/history/views.ts";
import { fence, freshNonce, renderContent } from "../../../subject/message.ts";
import { chatModels, openWriter } from "../../writer.ts";
import { passingUnder } from "../pairs.ts";
import type { Lesson } from "./candidates.ts";

/** The call has to fit a small model's context. */
const MISTAKES = { read: 40, shown: 8 };
const CHARACTERS = { subject: 1200, remark: 300 };
const ANSWERS_SHOWN = 4;
const WORDS_EACH = 30;

/** The judge's own chat model, or else the one that an evaluation gets by default. */
export async function writersFor(ctx: Context, { routing }: Plan): Promise<Candidate[]> {
  if (routing.chat.length > 0) return routing.chat;
  try {
    return await chatModels(ctx);
  } catch (error) {
    if (error instanceof AssayError) return [];
    throw error;
  }
}

/** They go first, where no delimiters of the template's own can be in force. */
export function withGuidelines(template: string, guidelines: string[]): string {
  return `${render(wording, { given: { guidelines } })}\n\n${template}`;
}

const said = ({ notApplicable, level, value }: Answer): string =>
  notApplicable ? "n/a" : String(level ?? value);

async function describe(
  ctx: Context,
  { planned, contents }: Lesson,
  mistake: CalibrationPair,
): Promise<{ text: string; sources: string[]; hasReason: boolean } | undefined> {
  const content = contents.get(mistake.subjectDigest);
  const ids = [mistake.evaluationId, mistake.reviewIds[0] ?? ""];
  const [verdict, review] = await Promise.all(ids.map((id) => findEvaluation(ctx, id)));
  if (!content || !verdict || !review) return undefined;
  const [judge, person] = [evaluationView(verdict), evaluationView(review)];
  const answers = person.criteria
    .filter(isAnswered)
    .flatMap((answer) => {
      const other = judge.criteria.find(({ key }) => key === answer.key);
      if (!other || !isAnswered(other) || said(other) === said(answer)) return [];
      const own = content.criteria?.find(({ key }) => key === answer.key)?.description;
      return {
        key: answer.key,
        own: clipped(own, CHARACTERS.remark),
        judge: said(other),
        people: said(answer),
        reason: clipped(answer.rationale, CHARACTERS.remark),
      };
    })
    .slice(0, ANSWERS_SHOWN);
  const view = {
    subject: clipped(renderContent(content), CHARACTERS.subject),
    peoplePass: peoplePass(mistake, passingUnder(planned.version.body).threshold),
    answers,
    explanation: clipped(person.explanation, CHARACTERS.remark),
  };
  const reasons = [...answers.map(({ reason }) => reason), view.explanation];
  return {
    text: render(wording, { mistake: view }),
    sources: [view.subject, ...reasons, ...answers.map(({ own }) => own)],
    hasReason: reasons.some(Boolean),
  };
}

function requestFor({ planned: { version } }: Lesson, cases: string[]): ChatRequest {
  const criteria = modelLeaves(version.body).map(({ key, name, description = "" }) => ({
    key,
    name,
    description,
  }));
  const { instructions = "" } = version.body;
  const ask = { most: LIMITS.guidelines, words: WORDS_EACH, instructions, criteria };
  const nonce = freshNonce({ data: cases });
  return {
    label: "guidelines",
    messages: [
      { role: "system", content: render(wording, { ask }) },
      { role: "user", content: cases.map((text) => fence(text, nonce, "case")).join("\n\n") },
    ],
    replySchema: {
      type: "object",
      properties: {
        guidelines: { type: "array", items: { type: "string" }, maxItems: LIMITS.guidelines },
      },
      required: ["guidelines"],
      additionalProperties: false,
    },
    maxTokens: 1000,
    temperature: 0,
  };
}

interface Written {
  guidelines: string[];
  usage: Evaluation["usage"];
  /** Why there are none. */
  fault?: string;
}

export async function writeGuidelines(ctx: Context, lesson: Lesson): Promise<Written> {
  const { plan } = lesson.planned;
  const worst = bothWays(lesson.mistakes).slice(0, MISTAKES.read);
  const cases = (await Promise.all(worst.map((one) => describe(ctx, lesson, one))))
    .filter((one) => one !== undefined)
    .sort((a, b) => Number(b.hasReason) - Number(a.hasReason))
    .slice(0, MISTAKES.shown);
  const writer = openWriter(ctx, await writersFor(ctx, plan));
  const spent = (guidelines: string[], fault?: string): Written => {
    return { guidelines, fault, usage: writer.spent().usage };
  };
  if (cases.length === 0) return spent([], "The mistakes have been erased.");
  const request = requestFor(
    lesson,
    cases.map(({ text }) => text),
  );
  try {
    const kept = usableGuidelines(
      valuesOf(await writer.ask(request), "guidelines").flat(),
      cases.flatMap(({ sources }) => sources),
    );
    if (kept.length > 0) return spent(kept);
    return spent([], "The model wrote none that is short and copies nothing from the cases.");
  } catch (error) {
    if (error instanceof JudgeFailure) return spent([], error.message);
    throw error;
  }
}
