import type { Page, PageQuery } from "../../api/common.ts";
import type { RefOrRubric } from "../../api/rubrics.ts";
import type {
  CaseDefinition,
  Oracle,
  Promotion,
  Suite,
  SuiteRequest,
  Test,
  TestQuery,
  TestRequest,
  TestSummary,
} from "../../api/tests.ts";
import { AssayError, invalid, notFound } from "../../core/errors.ts";
import { hashOf } from "../../core/hash.ts";
import { now } from "../../core/ids.ts";
import { LIMITS } from "../../core/limits.ts";
import { byteLength } from "../../core/values.ts";
import type { Context } from "../../engine/context.ts";
import { findRubric, refByKey } from "../../engine/refs.ts";
import { storeSubject } from "../../engine/subjects.ts";
import { keepVersion, resolveVersion } from "../../engine/versions.ts";
import { criteriaOfCase } from "../../rubric/checks.ts";
import { rubricKey } from "../../rubric/names.ts";
import type { Rubric } from "../../rubric/schema.ts";
import { acceptCriteria } from "../../rubric/validate-own.ts";
import { requireAgent } from "../../store/agents.ts";
import { getPayload } from "../../store/payloads.ts";
import { rubricsCalled, versionsOf } from "../../store/rubrics.ts";
import type { Store } from "../../store/store.ts";
import { TEST_SUBJECT_TYPE } from "../../store/subjects.ts";
import {
  allSuites,
  digestsOfTests,
  dropSuite,
  dropTest,
  lineageOf,
  linkPromotedRubric,
  putSuite,
  putTest,
  requireTest,
  testPage,
  testSummary,
  testsIn,
} from "../../store/suites.ts";
import { hasOutput, inputDigestOf, subjectFrom, subjectIn } from "../../subject/case.ts";
import { contentOf } from "../../subject/content.ts";
import { shapeInline } from "../../subject/shape.ts";
import { excerptsOf } from "../excerpts.ts";
import { saveDraft } from "../rubrics.ts";
import { oracleOf, rubricOfCriteria } from "../runs/criteria.ts";

export { suitePage as listSuites } from "../../store/suites.ts";

/** Makes the suite, or replaces the one of that name. Its tests stay in it. */
export async function saveSuite(ctx: Context, request: SuiteRequest): Promise<Suite> {
  const { parent = null, updatedAt: _updatedAt, ...given } = request;
  const { name, agent } = given;
  const ancestors = parent === null ? [] : lineageOf(await allSuites(ctx), parent);
  if (ancestors.some((ancestor) => ancestor.name === name)) {
    refuse("parent", `"${name}" would be inside itself.`);
  }
  if (agent !== undefined) await requireAgent(ctx, agent);
  const definition = { ...given, rubric: await refToKeep(ctx, given.rubric) };
  if (byteLength(JSON.stringify(definition)) > LIMITS.definitionBytes) {
    refuse("settings", `They are over the limit of ${LIMITS.definitionBytes} bytes.`);
  }
  return putSuite(ctx, { name, parent, updatedAt: now(), definition });
}

export async function getSuite(ctx: Context, name: string): Promise<Suite> {
  return lineageOf(await allSuites(ctx), name)[0];
}

/** Refuses a suite that is not empty. The suite's runs stay. */
export async function deleteSuite(ctx: Context, name: string): Promise<Suite> {
  const all = await allSuites(ctx);
  const [suite] = lineageOf(all, name);
  const inner = [...all.values()].find(({ parent }) => parent === name);
  const held = inner ?? (await testsIn(ctx, [name], 1))[0];
  if (held) {
    throw new AssayError(409, {
      code: "suite_not_empty",
      message: `Suite "${name}" still holds the ${inner ? "suite" : "test"} "${held.name}".`,
      hint: "Delete or move what is in it first.",
    });
  }
  await dropSuite(ctx, name);
  return suite;
}

/**
 * The ref to store for a rubric. One that is given whole is stored, under a key made of its
 * content.
 */
async function refToKeep(store: Store, choice?: RefOrRubric): Promise<string | undefined> {
  if (choice === undefined) return undefined;
  if (typeof choice === "string") return refByKey(await findRubric(store, choice));
  const version = await resolveVersion(store, choice);
  await keepVersion(store, version);
  return version.pin.key;
}

function refuse(path: string, message: string): never {
  throw invalid("invalid_request", "The suite", [{ path, message }]);
}

/** Makes the test, or replaces the one of that name. */
export async function saveTest(ctx: Context, request: TestRequest): Promise<Test> {
  const { name, description, agent, critical, criteria, checks, suite = null } = request;
  const subject = subjectIn(request);
  // A test whose output will come from a target is checked with a blank output in its place.
  shapeInline(hasOutput(subject) ? subject : { ...subject, output: "" });
  acceptCriteria(criteriaOfCase(request));
  if (suite !== null) lineageOf(await allSuites(ctx), suite);
  if (agent !== undefined) await requireAgent(ctx, agent);
  const definition: CaseDefinition = {
    name,
    description,
    agent,
    critical,
    criteria,
    checks,
    rubric: await refToKeep(ctx, request.rubric),
    oracles:
      request.oracles &&
      (await Promise.all(request.oracles.map((one) => withKeptRubric(ctx, one)))),
    // Never the digest in the request: a stale one, sent back with an edited test, would hide the
    // edit.
    inputDigest: await inputDigestOf(subject),
  };
  requireStorable(definition);
  await storeSubject(ctx, TEST_SUBJECT_TYPE, name, contentOf(subject));
  const row = { name, suite, hasOutput: hasOutput(subject), updatedAt: now(), definition };
  await putTest(ctx, row);
  return { ...testSummary(row), ...subject };
}

export function requireStorable(definition: CaseDefinition): void {
  if (byteLength(JSON.stringify(definition)) > LIMITS.definitionBytes) {
    throw new AssayError(413, {
      code: "test_too_large",
      message: `The test's criteria, checks and oracles are over the limit of ${LIMITS.definitionBytes} bytes.`,
      hint: "Move its criteria into a rubric.",
    });
  }
}

/** Without its input and output, if those have been erased. */
export async function getTest(ctx: Context, name: string): Promise<Test> {
  const test = await requireTest(ctx, name);
  const content = test.digest === null ? undefined : await getPayload(ctx, test.digest);
  return { ...testSummary(test), ...subjectFrom(content ?? {}) };
}

export async function listTests(ctx: Context, query: TestQuery): Promise<Page<TestSummary>> {
  if (query.suite) lineageOf(await allSuites(ctx), query.suite);
  return testPage(ctx, query);
}

export type StoredCase = TestSummary & { excerpt: string[]; erased: boolean };

/** A suite's own tests, each with a few words of its subject. */
export async function listCases(
  ctx: Context,
  suite: string,
  query: PageQuery,
): Promise<Page<StoredCase>> {
  const page = await listTests(ctx, { ...query, suite });
  const digests = await digestsOfTests(
    ctx,
    page.items.map(({ name }) => name),
  );
  const rows = page.items.map((test) => ({ test, subjectDigest: digests.get(test.name) ?? null }));
  const excerpts = await excerptsOf(ctx, rows);
  const items = rows.map((row) => ({
    ...row.test,
    excerpt: excerpts(row),
    erased: row.subjectDigest === null,
  }));
  return { ...page, items };
}

/**
 * The test's runs stay, and so does its subject record, whose content their verdicts may share.
 * With `suite`, a test that is in another is left alone.
 */
export async function deleteTest(ctx: Context, name: string, suite?: string): Promise<TestSummary> {
  const test = await requireTest(ctx, name);
  if (suite !== undefined && test.suite !== suite) {
    throw notFound("test", name, "It has been moved out of this suite.");
  }
  await dropTest(ctx, name);
  return testSummary(test);
}

/** Turns a test's inline criteria into a Draft and links it. Publishing is left to a person. */
export async function promoteCriteria(ctx: Context, name: string): Promise<Promotion> {
  const test = await requireTest(ctx, name);
  const linked = oracleOf(test.definition, "rubric")?.rubric ?? test.definition.rubric;
  if (linked) {
    throw new AssayError(409, {
      code: "test_has_rubric",
      message: `Test "${name}" has a rubric already: ${linked}.`,
      hint: "Edit that rubric, or save the test without it.",
    });
  }
  const judge = oracleOf(test.definition, "llm-judge");
  if (!judge?.criteria.length) {
    throw new AssayError(409, {
      code: "no_criteria",
      message: `Test "${name}" has no inline criteria to promote.`,
      hint: "Only those of an llm-judge oracle can be promoted, as a rubric has no points.",
    });
  }
  const body = rubricOfCriteria(`${name} rubric`, judge);
  const rubric = await saveDraft(ctx, { ...body, key: await freeKey(ctx, body) });
  return { test: await linkPromotedRubric(ctx, test, rubric.key), rubric };
}

/** Saving under a key replaces its draft, so a key that holds anything else is passed over. */
async function freeKey(ctx: Context, body: Rubric): Promise<string> {
  for (let nth = 1; ; nth++) {
    const key = rubricKey(nth === 1 ? body : { name: `${body.name.slice(0, 80)} ${nth}` });
    const taken = (await rubricsCalled(ctx, key)).map(({ id }) => id);
    const hash = await hashOf({ ...body, key });
    const versions = await versionsOf(ctx, taken);
    if (versions.every((one) => one.status === "Draft" && one.hash === hash)) return key;
  }
}

async function withKeptRubric(ctx: Context, oracle: Oracle): Promise<Oracle> {
  if (oracle.type !== "rubric") return oracle;
  const rubric = await refToKeep(ctx, oracle.config.rubric);
  return { ...oracle, config: { ...oracle.config, rubric } };
}
