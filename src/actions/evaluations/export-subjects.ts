import type { Evaluation } from "../../api/evaluations.ts";
import type { Context } from "../../engine/context.ts";
import { fieldsOf, type SubjectFields } from "../../files/subject-cells.ts";
import { PAYLOADS_PER_READ } from "../../store/many-payloads.ts";

export interface Exported {
  evaluation: Evaluation;
  subject?: SubjectFields;
}

const digestOf = ({ subjectDigest, erasedAt }: Evaluation): string | string[] =>
  // The same content may live on under another name, and must not come back under an erased one.
  subjectDigest && !erasedAt ? subjectDigest : [];

/** The page's evaluations in order, a few at a time, since their subjects may be far larger than they. */
export async function* withSubjects(ctx: Context, page: Evaluation[]): AsyncGenerator<Exported[]> {
  for (let start = 0; start < page.length; ) {
    const rest = page.slice(start, start + PAYLOADS_PER_READ);
    const digests = rest.flatMap(digestOf);
    const contents = digests.length > 0 ? await ctx.readPayloads(digests) : [];
    const rows: Exported[] = [];
    let taken = 0;
    for (const evaluation of rest) {
      const isStored = typeof digestOf(evaluation) === "string";
      if (isStored && taken === contents.length) break;
      const content = isStored ? contents[taken++] : null;
      const subjectErased = !content && (isStored || !!evaluation.erasedAt);
      rows.push({ evaluation, subject: { ...fieldsOf(content ?? {}), subjectErased } });
    }
    start += rows.length;
    yield rows;
  }
}
