import type { ExampleRequest } from "../../api/prompts.ts";
import { AssayError, invalid, type Problem } from "../../core/errors.ts";
import { LIMITS } from "../../core/limits.ts";
import { byteLength, defined } from "../../core/values.ts";
import type { JudgeExample } from "../../evaluators/contract.ts";
import { isAnswered } from "../../rubric/answers.ts";
import type { Answer } from "../../rubric/result.ts";
import { findEvaluation } from "../../store/history/evaluations.ts";
import { evaluationView } from "../../store/history/views.ts";
import { getPayload, putPayload } from "../../store/payloads.ts";
import type { PromptRow } from "../../store/prompts.ts";
import type { Store } from "../../store/store.ts";
import { type Content, digestOf } from "../../subject/content.ts";
import { imagesOf } from "../../subject/message.ts";
import { shapeInline } from "../../subject/shape.ts";

/** Checks every example, then stores their subjects. A revision holds only digests and answers. */
export async function keepExamples(
  store: Store,
  requests: ExampleRequest[],
): Promise<PromptRow["examples"]> {
  const examples: JudgeExample[] = [];
  const problems: Problem[] = [];
  let bytes = 0;
  for (const [index, request] of requests.entries()) {
    try {
      const example = await readExample(store, request);
      bytes += byteLength(JSON.stringify(example));
      examples.push(example);
    } catch (error) {
      if (!(error instanceof AssayError)) throw error;
      problems.push({ path: `examples[${index}]`, message: error.message });
    }
    if (bytes > LIMITS.promptExampleBytes) throw tooLarge();
  }
  if (problems.length > 0) throw invalid("invalid_prompt", "The prompt", problems);

  const fresh = examples.filter((_, index) => requests[index]?.subject !== undefined);
  const payloads = new Map(fresh.map(({ subjectDigest, content }) => [subjectDigest, content]));
  await Promise.all([...payloads].map(([digest, content]) => putPayload(store, digest, content)));
  return examples.map(({ subjectDigest, answers }, index) => ({
    subjectDigest,
    answers,
    ...(requests[index]?.taught && { taught: true as const }),
  }));
}

async function readExample(store: Store, request: ExampleRequest): Promise<JudgeExample> {
  const { subject, evaluationId } = request;
  const { subjectDigest, answers = [] } =
    evaluationId === undefined ? request : await exampleFromReview(store, evaluationId);
  const content =
    subject === undefined ? await storedContent(store, subjectDigest) : shapeInline(subject);
  if (imagesOf(content).length > 0)
    refuse("An example is shown as text, so it cannot hold images.");
  const blank = answers.find((answer) => !isAnswered(answer));
  if (blank) refuse(`The answer to "${blank.key}" needs a level, a value or notApplicable.`);
  if (new Set(answers.map(({ key }) => key)).size < answers.length) refuse("A key is repeated.");
  return { subjectDigest: await digestOf(content), content, answers: answers.map(withoutQuotes) };
}

async function exampleFromReview(store: Store, id: string): Promise<ExampleRequest> {
  const row = await findEvaluation(store, id);
  if (!row) refuse(`There is no evaluation ${JSON.stringify(id.slice(0, 100))}.`);
  if (row.evaluatorType !== "Human" || row.status !== "Submitted") {
    refuse(`This is a ${row.status} ${row.evaluator} evaluation. Give a Submitted Human one.`);
  }
  const answers = evaluationView(row).criteria.filter(isAnswered);
  return { subjectDigest: row.subjectDigest ?? undefined, answers };
}

async function storedContent(store: Store, digest: string | undefined): Promise<Content> {
  const content = digest === undefined ? undefined : await getPayload(store, digest);
  return content ?? refuse("Its subject is not stored, or has been erased.");
}

/** Quotes are left out: they are subject text, and a revision can never be erased. */
function withoutQuotes({ key, level, value, notApplicable, rationale }: Answer): Answer {
  const choice = notApplicable ? { notApplicable } : level != null ? { level } : { value };
  return defined({ key, ...choice, rationale });
}

function refuse(message: string): never {
  throw new AssayError(400, { code: "invalid_example", message });
}

function tooLarge(): AssayError {
  return new AssayError(413, {
    code: "examples_too_large",
    message: `The examples are over the limit of ${LIMITS.promptExampleBytes} bytes in all.`,
    hint: "They are sent with every call. Keep a few short ones.",
  });
}
