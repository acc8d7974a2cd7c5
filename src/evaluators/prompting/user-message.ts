import afterExamples from "../../../prompts/parts/after-examples.mustache";
import exampleHeading from "../../../prompts/parts/example.mustache";
import type { ChatMessage } from "../../models/calls.ts";
import type { Answer } from "../../rubric/result.ts";
import { isOnScale } from "../../rubric/scale.ts";
import type { Leaf } from "../../rubric/tree.ts";
import type { Content } from "../../subject/content.ts";
import { fence, imagesOf, renderContent } from "../../subject/message.ts";
import type { EvaluatorInput } from "../contract.ts";
import { withOwnCriteria } from "./own-criteria.ts";
import { render } from "./render.ts";

const EXAMPLES_HIDDEN = "[The judge's examples were here. A key needs the scope read to see them.]";

/** Puts before the subject the judge's worked examples of these leaves, and the subject's own criteria. */
export function withExamples(
  subject: string,
  leaves: readonly Leaf[],
  { services, nonce }: EvaluatorInput,
): string {
  const fencedSubject = withOwnCriteria(subject, leaves, nonce);
  // An example's own criteria are not this subject's, whatever their keys.
  const asked = new Map(leaves.filter(({ own }) => !own).map((leaf) => [leaf.key, leaf]));
  // One judge may serve several rubrics, which may use one key on different scales.
  const fits = (answer: Answer): boolean => {
    const leaf = asked.get(answer.key);
    if (!leaf) return false;
    if (answer.notApplicable) return leaf.notApplicablePolicy !== "NotAllowed";
    return isOnScale(leaf.scale, answer);
  };
  const examples = (services.prompts.judge?.examples ?? [])
    .map(({ content, answers }) => ({ content, answers: answers.filter(fits) }))
    .filter(({ answers }) => answers.length > 0);
  if (examples.length === 0) return fencedSubject;

  // The prompt's hash covers its examples, so none can hold it. Unlike the nonce it is the same in
  // every call, which lets a server cache them. A subject that holds it could pose as an example.
  const steady = services.prompts.judge?.hash.slice(0, nonce.length) ?? nonce;
  const code = fencedSubject.includes(steady) ? nonce : steady;
  const shown = examples.map(({ content, answers }, index) => {
    const heading = render(exampleHeading, {
      number: index + 1,
      answers: answers.map(({ key, notApplicable, level, value, rationale }) => ({
        key,
        notApplicable,
        answer: notApplicable ? null : (level ?? value),
        rationale,
      })),
    });
    return `${heading}\n${fence(renderContent(content), code, "example")}`;
  });
  return [...shown, afterExamples.trim(), fencedSubject].join("\n\n");
}

/** A stored call, without the examples that `withExamples` put before the subject. */
export function withoutExamples<Call>(call: Call): Call {
  const first = render(exampleHeading, { number: 1, answers: [] }).trim();
  const last = afterExamples.trim();
  return JSON.parse(JSON.stringify(call), (_key, value: unknown) => {
    if (typeof value !== "string") return value;
    // Takes the widest span, since an example may itself contain either marker.
    const [start, end] = [value.indexOf(first), value.lastIndexOf(last)];
    if (start < 0 || end < start) return value;
    return `${value.slice(0, start)}${EXAMPLES_HIDDEN}\n\n${value.slice(end)}`;
  });
}

/** The user turn: a text, then the subject's images. */
export function userMessage(text: string, content: Content): ChatMessage {
  const images = imagesOf(content).map(({ url }) => ({
    type: "image_url" as const,
    image_url: { url },
  }));
  return { role: "user", content: images.length > 0 ? [{ type: "text", text }, ...images] : text };
}
