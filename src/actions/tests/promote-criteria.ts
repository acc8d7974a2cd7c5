import { eq } from "drizzle-orm";
import type { Promotion } from "../../api/tests.ts";
import { AssayError } from "../../core/errors.ts";
import { hashOf } from "../../core/hash.ts";
import { now } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import { storeDraft } from "../../engine/drafts.ts";
import { oracleOf, rubricOfCriteria } from "../../engine/runs/criteria.ts";
import { rubricKey } from "../../rubric/key.ts";
import type { Rubric } from "../../rubric/schema.ts";
import { audited } from "../../store/audit.ts";
import { rubricsCalled, versionsOf } from "../../store/rubrics.ts";
import { requireTest, testSummary } from "../../store/suites.ts";
import { tests } from "../../store/tables/suites.ts";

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
      hint: "They go in an oracle of type llm-judge.",
    });
  }
  const body = rubricOfCriteria(`${name} rubric`, judge);
  const rubric = await storeDraft(ctx, { ...body, key: await freeKey(ctx, body) });
  const change = { definition: { ...test.definition, rubric: rubric.key }, updatedAt: now() };
  await ctx.transact([
    ctx.db.update(tests).set(change).where(eq(tests.name, name)),
    audited(ctx, "test.promote", name, { rubric: rubric.key }),
  ]);
  return { test: testSummary({ ...test, ...change }), rubric };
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
