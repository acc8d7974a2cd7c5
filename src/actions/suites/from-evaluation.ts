import type { Evaluation } from "../../api/evaluations.ts";
import { isMissedFailure, MISSED_FAILURE } from "../../api/missed-failure.ts";
import {
  type AddedTest,
  type CaseDefinition,
  isSuiteFile,
  originOfCase,
  type TestFromEvaluation,
  type TestSummary,
} from "../../api/tests.ts";
import { AssayError } from "../../core/errors.ts";
import { now } from "../../core/ids.ts";
import { defined } from "../../core/values.ts";
import type { Context } from "../../engine/context.ts";
import { findRubric, latestPublished } from "../../engine/refs.ts";
import { resolveVersion } from "../../engine/versions.ts";
import { withdrawPayload } from "../../store/erasure/keep-payloads.ts";
import { type CopiedTest, insertCopiedTest } from "../../store/history/add-test.ts";
import { versionBody } from "../../store/rubrics.ts";
import { TEST_SUBJECT_TYPE } from "../../store/subjects.ts";
import { allSuites, findTest, type StoredTest, testSummary } from "../../store/suites.ts";
import { inputDigestOf, subjectFrom } from "../../subject/case.ts";
import { digestOf } from "../../subject/content.ts";
import { shapeInline } from "../../subject/shape.ts";
import { getEvaluation, getJudgedSubject, listEvaluations } from "../evaluations/evaluations.ts";
import { ownCriteriaOf } from "../runs/criteria.ts";
import { getTest, requireStorable } from "./suites.ts";

/**
 * Makes an evaluation's subject a stored test, judged by the same rubric and its own criteria. A
 * suite that does not exist is made. Asking again adds nothing.
 */
export async function addTestFromEvaluation(
  ctx: Context,
  request: TestFromEvaluation,
): Promise<AddedTest> {
  const { evaluationId, suite } = request;
  const evaluation = await getEvaluation(ctx, evaluationId);
  const copy = await copyOf(ctx, evaluation, request);
  const { name } = copy.row;
  const isNewSuite = suite !== undefined && !(await allSuites(ctx)).has(suite);
  if (isNewSuite) requireRunnableName(suite);
  const earlier = await findTest(ctx, name);
  if (!earlier) await insertCopiedTest(ctx, copy);
  const stored = earlier ?? (await findTest(ctx, name));
  if (!earlier && stored?.digest !== copy.digest) {
    await withdrawPayload(ctx, { type: TEST_SUBJECT_TYPE, id: name, digest: copy.digest });
  }
  if (!stored) {
    await getJudgedSubject(ctx, evaluationId);
    throw new AssayError(409, {
      code: "test_removed",
      message: `The test "${name}" was removed as it was being added.`,
      hint: "Add it again.",
    });
  }
  requireSameTest(stored, copy, request);
  const added = !earlier && stored.updatedAt === copy.row.updatedAt;
  const warning = await warningAbout(ctx, evaluation);
  return { ...(await getTest(ctx, name)), added, suiteAdded: added && isNewSuite, warning };
}

/** Why a test made from this evaluation would prove nothing yet, if that is so. */
export async function warningAbout(
  ctx: Context,
  evaluation: Evaluation,
): Promise<string | undefined> {
  const isMissed = await isMissedFailure(evaluation, (query) => listEvaluations(ctx, query));
  return isMissed ? MISSED_FAILURE : undefined;
}

/** The test that was made from this evaluation under the usual name, if it is still stored. */
export async function testMadeFrom(ctx: Context, id: string): Promise<TestSummary | undefined> {
  const test = await findTest(ctx, originOfCase(id).name);
  return test && testSummary(test);
}

async function copyOf(
  ctx: Context,
  evaluation: Evaluation,
  request: TestFromEvaluation,
): Promise<CopiedTest> {
  const { evaluationId, suite = null, reference, critical } = request;
  const { text, data, files, criteria } = await getJudgedSubject(ctx, evaluationId);
  const judged = defined({ text, data, files });
  const content =
    reference === undefined ? judged : shapeInline({ ...subjectFrom(judged), reference });
  const judging = await judgingOf(ctx, evaluation);
  const definition = defined<CaseDefinition>({
    ...originOfCase(evaluation.id, request.name),
    ...judging,
    critical,
    criteria,
    inputDigest: await inputDigestOf(subjectFrom(content)),
  });
  requireStorable(definition);
  // One case whose criteria do not fit its rubric would have every run of the suite refused.
  await ownCriteriaOf(definition, (await resolveVersion(ctx, judging.rubric)).body);
  const row = { name: definition.name, suite, hasOutput: true, updatedAt: now(), definition };
  return { evaluationId, row, content, digest: await digestOf(content) };
}

/**
 * The test follows its rubric's latest Published version. It keeps to the evaluation's own where
 * that was a draft or nothing is published, and to a threshold that the request chose.
 */
async function judgingOf(
  ctx: Context,
  { rubric: pin, passThreshold, evaluator }: Evaluation,
): Promise<Pick<CaseDefinition, "oracles"> & { rubric: string }> {
  const named = await findRubric(ctx, pin.id);
  const follows = named.rubric.inline || (pin.version !== null && latestPublished(named));
  const rubric = follows ? pin.key : `${pin.key}@${pin.version ?? pin.versionId}`;
  const body = await versionBody(ctx, pin.versionId);
  const usual = [body.passThreshold, evaluator.settings.judgeThreshold];
  if (passThreshold === null || usual.includes(passThreshold)) return { rubric };
  return { rubric, oracles: [{ type: "rubric", config: { passThreshold } }] };
}

/** The command line would take some names for an option or a file. */
function requireRunnableName(suite: string): void {
  if (/^[\p{L}\p{N}]/u.test(suite) && !isSuiteFile(suite)) return;
  throw new AssayError(400, {
    code: "invalid_suite_name",
    message:
      "A new suite's name must start with a letter or a digit, and not end in .yaml or .json.",
    hint: "Choose another, such as regressions.",
  });
}

function requireSameTest(stored: StoredTest, copy: CopiedTest, request: TestFromEvaluation): void {
  const { name, suite, definition, digest } = stored;
  const origin = originOfCase(copy.evaluationId);
  const refuse = (message: string): never => {
    const hint = "Remove that test first, or give this one another name.";
    throw new AssayError(409, { code: "test_exists", message, hint });
  };
  if (name !== origin.name && definition.description !== origin.description) {
    refuse(`There is a test named "${name}" already.`);
  }
  if (request.suite !== undefined && suite !== request.suite) {
    const place = suite === null ? "in no suite" : `in the suite "${suite}"`;
    refuse(`This evaluation is the test "${name}" already, ${place}.`);
  }
  if (digest === null) refuse(`This evaluation's test, "${name}", has been erased.`);
  const differs =
    (request.reference !== undefined && digest !== copy.digest) ||
    (request.critical !== undefined && request.critical !== Boolean(definition.critical));
  if (differs) {
    refuse(`This evaluation is the test "${name}" already, with another reference or critical.`);
  }
}
