import type { FC } from "hono/jsx";
import type { RubricSummary } from "../../api/rubrics.ts";
import { Input, type Option, Select } from "./fields.tsx";

interface Props {
  rubrics: RubricSummary[];
  value?: string | null;
  /** What choosing none is called, where that is allowed. */
  none?: string;
}

/** A list to choose from, or a box to type in for a key that may not list rubrics. */
export const RubricField: FC<Props> = ({ rubrics, value, none }) => {
  if (rubrics.length === 0) return <Input label="Rubric" name="rubric" value={value ?? ""} />;
  const options = rubrics.map(({ key, name }): Option => [key, name]);
  if (none) options.unshift(["", none]);
  return <Select label="Rubric" name="rubric" options={options} value={value} />;
};
