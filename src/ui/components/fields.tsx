import type { FC, PropsWithChildren } from "hono/jsx";
import type { JSX } from "hono/jsx/jsx-runtime";
import { listRubrics } from "../../actions/rubrics.ts";
import type { RubricSummary } from "../../api/rubrics.ts";
import { may } from "../../core/caller.ts";
import { LIMITS } from "../../core/limits.ts";
import type { Context } from "../../engine/context.ts";
import { listEvaluators } from "../../evaluators/registry.ts";

interface Labelled {
  label: string;
  name: string;
  hint?: string;
}

const Field: FC<PropsWithChildren<Omit<Labelled, "name">>> = ({ label, hint, children }) => (
  // biome-ignore lint/a11y/noLabelWithoutControl: the control is among the children.
  <label class="field">
    <span>
      {label} {hint && <small>{hint}</small>}
    </span>
    {children}
  </label>
);

export const Input: FC<Labelled & JSX.IntrinsicElements["input"]> = ({ label, hint, ...input }) => (
  <Field label={label} hint={hint}>
    <input autocomplete="off" {...input} />
  </Field>
);

type TextAreaProps = Labelled & JSX.IntrinsicElements["textarea"] & { text?: string };

export const TextArea: FC<TextAreaProps> = ({ label, hint, text = "", ...area }) => (
  <Field label={label} hint={hint}>
    {/* A parser drops the first line break of a textarea. */}
    <textarea rows={2} {...area}>{`\n${text}`}</textarea>
  </Field>
);

export type Option = string | [value: string, label: string];

export const Select: FC<Labelled & { options: readonly Option[]; value?: string | null }> = ({
  label,
  hint,
  name,
  options,
  value,
}) => {
  const pairs = options.map((option) => (typeof option === "string" ? [option, option] : option));
  // A value from the address that is not on offer still has to survive the form.
  if (value && !pairs.some(([offered]) => offered === value)) pairs.push([value, value]);
  return (
    <Field label={label} hint={hint}>
      <select name={name}>
        {pairs.map(([offered, text]) => (
          <option value={offered} selected={offered === value}>
            {text}
          </option>
        ))}
      </select>
    </Field>
  );
};

interface CheckProps extends Labelled {
  type?: "radio";
  value?: string;
  checked?: boolean;
  required?: boolean;
}

export const Check: FC<CheckProps> = ({ type = "checkbox", label, hint, ...input }) => (
  <label class="check">
    <input type={type} {...input} />
    <span>
      {label} {hint && <small>{hint}</small>}
    </span>
  </label>
);

export const Submit: FC<PropsWithChildren> = ({ children }) => (
  <button type="submit" class="primary">
    {children}
  </button>
);

export const ButtonLink: FC<PropsWithChildren<{ to: string }>> = ({ to, children }) => (
  <a class="button" href={to}>
    {children}
  </a>
);

/** A link that leaves this page, and whatever is typed into it, as it is. */
export const NewTab: FC<PropsWithChildren<{ to: string }>> = ({ to, children }) => (
  <a href={to} target="_blank" rel="noopener">
    {children}
  </a>
);

/** A button that posts to an address, after a question if `confirm` holds one. */
export const Post: FC<PropsWithChildren<{ to: string; confirm?: string; class?: string }>> = ({
  to,
  confirm,
  children,
  ...button
}) => (
  <form method="post" action={to} data-confirm={confirm} class="inline">
    <button type="submit" {...button}>
      {children}
    </button>
  </form>
);

/** Where the script puts what a form's target answers, a refusal included. */
export const Outlet: FC<PropsWithChildren<{ id?: string }>> = ({ id, children }) => (
  <div id={id} class="outlet" aria-live="polite">
    {children}
  </div>
);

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

/** The rubrics to offer in a form. None for a key that may not list them. */
export async function rubricChoices(ctx: Context): Promise<RubricSummary[]> {
  const rubrics: RubricSummary[] = [];
  if (!may(ctx.caller, "read")) return rubrics;
  let cursor: string | undefined;
  do {
    const { items, nextCursor } = await listRubrics(ctx, { limit: LIMITS.pageSize, cursor });
    rubrics.push(...items);
    cursor = nextCursor ?? undefined;
  } while (cursor);
  return rubrics;
}

export function automatedEvaluators(): string[] {
  return listEvaluators().flatMap(({ name, type }) => (type === "Human" ? [] : name));
}
