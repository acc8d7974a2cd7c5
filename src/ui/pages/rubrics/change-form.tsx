import type { FC } from "hono/jsx";
import type { DriftReport } from "../../../api/drift.ts";
import { Input } from "../../components/fields.tsx";

const DateInput: FC<{ label: string; name: string; time: string | null }> = ({
  time,
  ...input
}) => <Input {...input} type="date" value={time?.slice(0, 10)} required />;

export const ChangeForms: FC<{ report: DriftReport }> = ({
  report: { key, previous, current },
}) => (
  <details>
    <summary>Compare other periods or releases</summary>
    <div class="stack tight">
      <form class="fields snug" aria-label="Two periods">
        <DateInput label="Earlier period from" name="previousFrom" time={previous.from} />
        <DateInput label="Until" name="previousTo" time={previous.to} />
        <DateInput label="Later period from" name="from" time={current.from} />
        <DateInput label="Until" name="to" time={current.to} />
        <button type="submit">Compare periods</button>
      </form>
      <form class="fields snug" aria-label="Two releases">
        <Input label="Metadata key" name="key" value={key ?? "release"} required />
        <Input label="Earlier value" name="previous" value={previous.value ?? ""} required />
        <Input label="Later value" name="current" value={current.value ?? ""} required />
        <button type="submit">Compare releases</button>
      </form>
    </div>
  </details>
);
