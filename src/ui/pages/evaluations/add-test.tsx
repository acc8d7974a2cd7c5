import type { Child, FC } from "hono/jsx";
import {
  addTestFromEvaluation,
  testMadeFrom,
  warningAbout,
} from "../../../actions/suites/from-evaluation.ts";
import { listSuites } from "../../../actions/suites/suites.ts";
import type { Evaluation } from "../../../api/evaluations.ts";
import { TestFromEvaluation, type TestSummary } from "../../../api/tests.ts";
import { may } from "../../../core/caller.ts";
import { AssayError } from "../../../core/errors.ts";
import { LIMITS } from "../../../core/limits.ts";
import { parseOrRefuse } from "../../../core/shapes.ts";
import type { Context } from "../../../engine/context.ts";
import { Input, type Option, Outlet, Select } from "../../components/fields.tsx";
import { Card } from "../../components/layout.tsx";
import { Notice } from "../../components/notices.tsx";
import { at, page } from "../../page.tsx";

const Whereabouts: FC<{ test: TestSummary }> = ({ test: { name, suite } }) =>
  suite === null ? (
    <>
      It is the stored test <code>{name}</code>, in no suite.
    </>
  ) : (
    <>
      It is the case <code>{name}</code> of the suite “{suite}”.{" "}
      <a href={at`/suites/${suite}`}>See the suite, and how to run it</a>
    </>
  );

/** The form that makes this evaluation a test, or where to find the test that it has become. */
export async function testCardOf(ctx: Context, evaluation: Evaluation): Promise<Child> {
  const { id, rubric } = evaluation;
  const test = await testMadeFrom(ctx, id);
  const isAdmin = may(ctx.caller, "admin");
  if (!test && !isAdmin) return undefined;
  const warning = await warningAbout(ctx, evaluation);
  const missed = warning && (
    <Notice tone="warn" title="The judge misses this failure.">
      {warning} {isAdmin && <a href={at`/rubrics/${rubric.key}/improve`}>Improve the judge</a>}
    </Notice>
  );
  if (test) {
    return (
      <Card title="Kept as a test">
        <p>
          <Whereabouts test={test} />
        </p>
        {missed}
      </Card>
    );
  }
  const { items } = await listSuites(ctx, { limit: LIMITS.pageSize });
  const options: Option[] = [...items.map(({ name }) => name), ["", "A new suite…"]];
  return (
    <Card title="Keep it as a test">
      {missed}
      <form class="stack tight" method="post" action={at`/evaluations/${id}/test`}>
        <div class="fields suite-choice">
          {items.length > 0 && <Select label="Suite" name="suite" options={options} />}
          <Input label="New suite" name="newSuite" value={items.length > 0 ? "" : "regressions"} />
          <button type="submit">Add to the suite</button>
        </div>
        <Outlet />
      </form>
    </Card>
  );
}

export const addTestPage = page.post(
  "/evaluations/{id}/test",
  ["admin"],
  async ({ ctx, params: { id }, form }) => {
    const suite = form.text("suite") || form.optional("newSuite");
    if (!suite) {
      const hint = "Type one, such as regressions.";
      throw new AssayError(400, {
        code: "suite_unnamed",
        message: "The suite needs a name.",
        hint,
      });
    }
    const request = parseOrRefuse(TestFromEvaluation, { evaluationId: id, suite }, "The form");
    const test = await addTestFromEvaluation(ctx, request);
    const done = test.suiteAdded ? "Added to a new suite." : "Added.";
    const title = test.added ? done : "It was added already.";
    const body = (
      <Notice tone={test.added && !test.warning ? "good" : "info"} title={title}>
        {test.warning && "It will pass until the judge catches this failure. "}
        <Whereabouts test={test} />
      </Notice>
    );
    return { title, body, part: true };
  },
);
