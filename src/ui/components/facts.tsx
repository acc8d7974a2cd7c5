import type { Child, FC } from "hono/jsx";
import { isRecord } from "../../core/values.ts";
import { asText, day, words } from "../format.ts";

/** Names with their values. One without a value is left out. */
export const Facts: FC<{ facts: [string, Child][] }> = ({ facts }) => (
  <dl class="facts">
    {facts
      .filter(([, value]) => value != null && value !== false)
      .map(([name, value]) => (
        <div>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
  </dl>
);

export interface Stat {
  name: string;
  value: Child;
  note?: Child;
}

export const Stats: FC<{ stats: Stat[] }> = ({ stats }) => (
  <dl class="stats">
    {stats.map(({ name, value, note }) => (
      <div>
        <dt>{name}</dt>
        <dd class={typeof value === "string" ? "figure" : undefined}>{value}</dd>
        {note && <dd class="note">{note}</dd>}
      </div>
    ))}
  </dl>
);

/** In UTC, until the script has put it in the reader's own time. */
export const Time: FC<{ at: string }> = ({ at }) => (
  <time datetime={at} title={at}>
    {day(at)}, {at.slice(11, 16)} UTC
  </time>
);

export const Code: FC<{ value: unknown }> = ({ value }) => (
  <pre class="code" tabindex={0}>
    <code>{asText(value)}</code>
  </pre>
);

/** Chat messages as they were sent, each under its role. */
export const Messages: FC<{ messages: unknown[] }> = ({ messages }) => (
  <>
    {messages.filter(isRecord).map(({ role, content, ...rest }) => (
      <div>
        <h3 class="label">{words(asText(role))}</h3>
        {content != null && <Code value={content} />}
        {Object.keys(rest).length > 0 && <Code value={rest} />}
      </div>
    ))}
  </>
);
