import type { FC } from "hono/jsx";
import { isRecord } from "../../core/values.ts";
import { asText, words } from "../format.ts";
import { Code } from "./facts.tsx";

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
