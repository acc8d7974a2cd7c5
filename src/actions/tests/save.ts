import type { CaseDefinition, Oracle, Test, TestRequest } from "../../api/tests.ts";
import { AssayError } from "../../core/errors.ts";
import { now } from "../../core/ids.ts";
import { LIMITS } from "../../core/limits.ts";
import { byteLength } from "../../core/values.ts";
import type { Context } from "../../engine/context.ts";
import { refToKeep } from "../../engine/runs/stored-rubric.ts";
import { storeSubject } from "../../engine/subjects.ts";
import { requireAgent } from "../../store/agents.ts";
import { audited } from "../../store/audit.ts";
import { allSuites, lineageOf, TEST_SUBJECT_TYPE, testSummary } from "../../store/suites.ts";
import { tests } from "../../store/tables/suites.ts";
import { hasOutput, inputDigestOf, subjectIn } from "../../subject/case.ts";
import { contentOf } from "../../subject/inline.ts";
import { shapeInline } from "../../subject/shape.ts";

/** Makes the test, or replaces the one of that name. */
export async function saveTest(ctx: Context, request: TestRequest): Promise<Test> {
  const { name, description, agent, critical, suite = null } = request;
  const subject = subjectIn(request);
  // One that waits for a target is checked as it will be with the target's output.
  shapeInline(hasOutput(subject) ? subject : { ...subject, output: "" });
  if (suite !== null) lineageOf(await allSuites(ctx), suite);
  if (agent !== undefined) await requireAgent(ctx, agent);
  const definition: CaseDefinition = {
    ...{ name, description, agent, critical },
    rubric: await refToKeep(ctx, request.rubric),
    oracles: request.oracles && (await Promise.all(request.oracles.map((one) => kept(ctx, one)))),
    // Never the caller's: one that came back with an edited test would hide the edit.
    inputDigest: await inputDigestOf(subject),
  };
  if (byteLength(JSON.stringify(definition)) > LIMITS.definitionBytes) {
    throw new AssayError(413, {
      code: "test_too_large",
      message: `The test's oracles are over the limit of ${LIMITS.definitionBytes} bytes.`,
      hint: "Move its criteria into a rubric.",
    });
  }
  await storeSubject(ctx, TEST_SUBJECT_TYPE, name, contentOf(subject));
  const row = { name, suite, hasOutput: hasOutput(subject), updatedAt: now(), definition };
  await ctx.transact([
    ctx.db.insert(tests).values(row).onConflictDoUpdate({ target: tests.name, set: row }),
    audited(ctx, "test.save", name),
  ]);
  return { ...testSummary(row), ...subject };
}

async function kept(ctx: Context, oracle: Oracle): Promise<Oracle> {
  if (oracle.type !== "rubric") return oracle;
  const rubric = await refToKeep(ctx, oracle.config.rubric);
  return { ...oracle, config: { ...oracle.config, rubric } };
}
