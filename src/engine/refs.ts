import { AssayError, notFound } from "../core/errors.ts";
import { didYouMean } from "../core/shapes.ts";
import {
  findVersion,
  numberOf,
  type RubricRow,
  rubricPage,
  rubricsCalled,
  type VersionRow,
  versionsOf,
} from "../store/rubrics.ts";
import type { Store } from "../store/store.ts";

/** A rubric as a ref names it. */
export interface NamedRubric {
  rubric: RubricRow;
  /** Highest number first, then the open draft. */
  versions: VersionRow[];
  /** What followed the "@", if anything. */
  suffix?: string;
}

const KEYS_COMPARED = 500;

function lookUp(store: Store, name: string): Promise<NamedRubric | undefined> {
  return store.cached(`rubric ${name}`, async () => {
    const found = await rubricsCalled(store, name);
    const exact = found.find(({ id }) => id === name) ?? found.find(({ key }) => key === name);
    if (!exact && found.length > 1) {
      throw new AssayError(409, {
        code: "rubric_ambiguous",
        message: `${found.length} rubrics are named "${name}".`,
        hint: `Use a key: ${found.map(({ key }) => key).join(", ")}.`,
      });
    }
    const rubric = exact ?? found[0];
    return rubric && { rubric, versions: await versionsOf(store, [rubric.id]) };
  });
}

/** Finds a rubric by id, key or name, whatever the state of its versions. */
export async function findRubric(store: Store, ref: string): Promise<NamedRubric> {
  const at = ref.lastIndexOf("@");
  const name = at > 0 ? ref.slice(0, at) : ref;
  const named = await lookUp(store, name);
  if (named) return at > 0 ? { ...named, suffix: ref.slice(at + 1) } : named;
  // A name, unlike a key, may itself hold an "@".
  const whole = at > 0 && (await lookUp(store, ref));
  if (whole) return whole;
  const known = await rubricPage(store, { limit: KEYS_COMPARED });
  const keys = known.items.map(({ key }) => key);
  const near = didYouMean(name, keys).trim();
  throw notFound("rubric", name.slice(0, 200), near || "`assay rubric list` shows what there is.");
}

/** The ref to store, since a rubric's name may change or become ambiguous and its key cannot. */
export function refByKey({ rubric, suffix }: NamedRubric): string {
  return suffix === undefined ? rubric.key : `${rubric.key}@${suffix}`;
}

export function draftOf({ versions }: NamedRubric): VersionRow | undefined {
  return versions.find(({ status }) => status === "Draft");
}

export function latestPublished({ versions }: NamedRubric): VersionRow | undefined {
  return versions.find(({ status }) => status === "Published");
}

/** The highest Published or Retired version, which a draft is compared with. */
export function highestNumbered({ versions }: NamedRubric): VersionRow | undefined {
  return versions.find(({ major }) => major !== null);
}

/** The version that a suffix names, or without one the latest Published. */
export async function chooseVersion(
  store: Store,
  named: NamedRubric,
  suffix: string | undefined = named.suffix,
): Promise<VersionRow> {
  const { rubric, versions } = named;
  if (suffix === undefined) {
    return (rubric.inline ? draftOf(named) : latestPublished(named)) ?? refuseUnpublished(named);
  }
  const version =
    suffix.toLowerCase() === "draft"
      ? draftOf(named)
      : (versions.find((one) => numberOf(one) === suffix || one.id === suffix) ??
        (await findVersion(store, suffix)));
  if (version?.rubricId === rubric.id) return version;
  const choices = versions.map((one) => numberOf(one) ?? "draft").slice(0, 20);
  throw notFound(
    "rubric version",
    `${rubric.key}@${suffix.slice(0, 100)}`,
    `It has: ${choices.join(", ")}.`,
  );
}

function refuseUnpublished(named: NamedRubric): never {
  const { key } = named.rubric;
  const retired = highestNumbered(named);
  throw new AssayError(409, {
    code: "rubric_not_published",
    message: `Rubric "${key}" has no Published version.`,
    hint:
      retired && !draftOf(named)
        ? `Name a retired one, as ${key}@${numberOf(retired)}, or publish that again.`
        : `Publish its draft with \`assay rubric publish ${key}\`, or name it as ${key}@draft.`,
  });
}

export function requireDraft(named: NamedRubric): VersionRow {
  const draft = draftOf(named);
  if (draft) return draft;
  throw new AssayError(409, {
    code: "no_draft",
    message: `Rubric "${named.rubric.key}" has no open draft.`,
    hint: "Save one with `assay rubric create FILE`, or POST /v1/rubrics.",
  });
}
