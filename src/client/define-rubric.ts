import { parseValidRubric } from "../rubric/parse.ts";
import type { Rubric } from "../rubric/schema.ts";
import type { FlatRubric } from "../rubric/shorthand.ts";

type Frozen<T> = T extends object ? { readonly [Field in keyof T]: Frozen<T[Field]> } : T;

/** A rubric as it is written: the full form, or the flat shorthand. */
export type RubricDefinition = Frozen<Rubric> | Frozen<FlatRubric>;

/** Every criterion key of a definition, groups and their descendants included. */
export type KeysOf<Node> = Node extends { readonly criteria: readonly (infer Child)[] }
  ? Child extends
      | { readonly key: infer Key extends string }
      | { readonly id: infer Key extends string }
    ? string extends Key
      ? string
      : Key | KeysOf<Child>
    : never
  : never;

declare const keys: unique symbol;

/** A rubric in its full form, whose type remembers its criterion keys. */
export type DefinedRubric<Key extends string = string> = Rubric & { readonly [keys]?: Key };

/**
 * Checks a rubric now, and gives its criterion keys to the type of every verdict on it. Outside
 * Node, the checks of rules, paths and sizes are left to the server.
 *
 * @example
 * const polite = defineRubric({
 *   name: "Polite",
 *   criteria: [{ id: "tone", description: "The reply is courteous." }],
 * });
 * (await assay.judge({ output }, polite)).byKey.tone.score;
 */
export function defineRubric<const Definition extends RubricDefinition>(
  definition: Definition,
): DefinedRubric<KeysOf<Definition>> {
  return parseValidRubric(definition);
}

/** The criterion keys that a ref, a definition or a defined rubric is known to have. */
export type CriterionKey<R> = R extends string
  ? string
  : typeof keys extends keyof R
    ? Extract<R[typeof keys], string>
    : KeysOf<R>;
