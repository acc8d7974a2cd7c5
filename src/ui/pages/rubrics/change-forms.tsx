// Choosing what the Change page compares: two periods, or two values of a metadata key.
import type { FC } from "hono/jsx";
import type { Releases } from "../../../actions/statistics/releases.ts";
import { Time } from "../../../api/common.ts";
import type { DriftQuery, DriftReport } from "../../../api/statistics.ts";
import { AssayError } from "../../../core/errors.ts";
import { addDays } from "../../../core/periods.ts";
import { parseOrRefuse } from "../../../core/shapes.ts";
import { defined } from "../../../core/values.ts";
import { Input, Select } from "../../components/fields.tsx";

// The API's periods end before their `to`. A person's "until" takes in the day that it names.

export const lastMoment = (to: string | null): string | null =>
  to && new Date(Date.parse(to) - 1).toISOString();

const DAYS_IN_ORDER = [
  ["previousFrom", "previousUntil", "The earlier period ends before it begins."],
  ["from", "until", "The later period ends before it begins."],
] as const;

function refuseDates(message: string, hint: string): never {
  throw new AssayError(400, { code: "invalid_period", message, hint });
}

/** The ends that the form's days stand for. Days out of order are refused in the form's words. */
export function endsOf({ searchParams }: URL): Pick<DriftQuery, "to" | "previousTo"> {
  const dayAt = (name: string): number => Date.parse(searchParams.get(name) ?? "");
  for (const [first, last, message] of DAYS_IN_ORDER) {
    if (dayAt(first) > dayAt(last)) refuseDates(message, "Swap its two dates, or change one.");
  }
  if (dayAt("previousUntil") >= dayAt("from")) {
    refuseDates(
      "The earlier period must end before the later one begins.",
      "Change the dates so that they share no day.",
    );
  }
  const after = (name: string): string | undefined => {
    const day = searchParams.get(name);
    return day ? addDays(parseOrRefuse(Time, day, "The last day"), 1) : undefined;
  };
  return defined({ to: after("until"), previousTo: after("previousUntil") });
}

/** So that another comparison counts the same evaluations. */
const SamePopulation: FC<{ url: URL }> = ({ url }) => (
  <>
    {["purpose", "evaluator"].map((name) => {
      const value = url.searchParams.get(name);
      return value && <input type="hidden" name={name} value={value} />;
    })}
  </>
);

const Periods: FC<{ url: URL; report?: DriftReport }> = ({ url, report }) => {
  const date = (label: string, name: string, time?: string | null) => (
    <Input
      label={label}
      name={name}
      type="date"
      value={(time ?? url.searchParams.get(name))?.slice(0, 10)}
      required
    />
  );
  const { previous, current } = report ?? {};
  return (
    <form class="fields snug" aria-label="Two periods">
      <SamePopulation url={url} />
      {date("Earlier period from", "previousFrom", previous?.from)}
      {date("Until", "previousUntil", lastMoment(previous?.to ?? null))}
      {date("Later period from", "from", current?.from)}
      {date("Until", "until", lastMoment(current?.to ?? null))}
      <button type="submit">Compare periods</button>
    </form>
  );
};

const Offered: FC<{ url: URL; of: Releases }> = ({ url, of: { key, values } }) => {
  const chosen = (name: string): string | null =>
    url.searchParams.get("key") === key ? url.searchParams.get(name) : null;
  return (
    <form class="fields snug" aria-label={`Two values of ${key}`}>
      <SamePopulation url={url} />
      <input type="hidden" name="key" value={key} />
      <Select
        label={`Earlier ${key}`}
        name="previous"
        options={values}
        value={chosen("previous") ?? values[1]}
      />
      <Select
        label={`Later ${key}`}
        name="current"
        options={values}
        value={chosen("current") ?? values[0]}
      />
      <button type="submit">Compare</button>
    </form>
  );
};

const Typed: FC<{ url: URL }> = ({ url }) => {
  const given = Object.fromEntries(url.searchParams);
  return (
    <form class="fields snug" aria-label="Two releases">
      <SamePopulation url={url} />
      <Input label="Metadata key" name="key" value={given.key ?? "release"} required />
      <Input label="Earlier value" name="previous" value={given.previous ?? ""} required />
      <Input label="Later value" name="current" value={given.current ?? ""} required />
      <button type="submit">Compare releases</button>
    </form>
  );
};

/** Without a `report` the choice was refused, and the forms stay open with it. */
export const ChangeForms: FC<{ url: URL; report?: DriftReport; releases: Releases[] }> = ({
  url,
  report,
  releases,
}) => {
  const key = url.searchParams.get("key");
  const isTyped = key !== null && !releases.some((one) => one.key === key);
  return (
    <details open={!report}>
      <summary>Compare other periods or releases</summary>
      <div class="stack tight">
        <Periods url={url} report={report} />
        {releases.map((one) => (
          <Offered url={url} of={one} />
        ))}
        {releases.length === 0 && (
          <p class="note">
            There are no two releases to offer. Send each evaluation with metadata, such as{" "}
            <code>{'{"release": "2.4"}'}</code>.
          </p>
        )}
        <details open={isTyped}>
          <summary>Type a key or a value that is not offered</summary>
          <Typed url={url} />
        </details>
      </div>
    </details>
  );
};
