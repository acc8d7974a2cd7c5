import type { Mapping } from "../../api/sources.ts";
import { defined } from "../../core/values.ts";
import { readMessage } from "../../subject/conversation/message.ts";
import type { Turn } from "../../subject/conversation/turn.ts";
import { at, listAt, scalarsOf, textAt } from "../json.ts";
import { type SourceKind, unshapeable } from "./contract.ts";
import { standardHeader, verifyHmac, verifyStandard, verifyToken } from "./signatures.ts";
import { transcriptTurns } from "./transcripts.ts";

const MEND = "Correct the source's mapping, then replay.";

function mapped(payload: unknown, path: string | undefined): unknown {
  return path === undefined ? undefined : (at(payload, path) ?? undefined);
}

/** A turn with no speaker is the user's, as long as some turn has one. */
function turnsIn(payload: unknown, { messages: path, role, content }: Mapping): Turn[] {
  const listed = path === undefined ? [] : listAt(payload, path);
  const messages = listed.map((message) => {
    const fields = defined({ role: mapped(message, role), content: mapped(message, content) });
    return { ...Object(message), ...fields, ...(role && { role: textAt(message, role) }) };
  });
  const unnamed = new Set(messages.filter((message) => readMessage(message) === undefined));
  const turns = transcriptTurns(
    messages.map((one) => (unnamed.has(one) ? { ...one, role: "user" } : one)),
  );
  if (turns.length === 0 || unnamed.size < messages.length) return turns;
  throw unshapeable(`No turn at "${path}" says who spoke in "${role ?? "role"}".`, MEND);
}

function subjectIn(payload: unknown, mapping: Mapping): Record<string, unknown> {
  const paths = [mapping.input, mapping.output, mapping.context, mapping.reference];
  const [input, output, context, reference] = paths.map((path) => mapped(payload, path));
  const turns = turnsIn(payload, mapping);
  const messages = turns.length > 0 ? turns : undefined;
  if (output !== undefined) return defined({ input, messages, output, context, reference });
  if (messages && mapping.output === undefined) return defined({ messages, context, reference });
  throw unshapeable(
    mapping.output === undefined
      ? `The payload has no turns with "${mapping.content ?? "content"}" at "${mapping.messages}".`
      : `The payload has nothing at "${mapping.output}", where the mapping expects the output.`,
    MEND,
  );
}

/** Any JSON, read through the source's mapping. */
export const generic: SourceKind = {
  options: ["mapping", "events", "signatureHeader"],
  required: ["mapping"],

  verify(delivery, secret, { signatureHeader }) {
    if (signatureHeader !== undefined) {
      const signature = delivery.headers.get(signatureHeader)?.replace(/^sha256=/i, "") ?? null;
      return verifyHmac(secret, { parts: [delivery.body], signature });
    }
    const signed = standardHeader(delivery.headers, "signature") !== undefined;
    return signed ? verifyStandard(delivery, secret) : verifyToken(delivery, secret);
  },

  identify(payload, headers, { mapping }) {
    const subjectId = mapping?.id && textAt(payload, mapping.id);
    const type = mapping?.type && textAt(payload, mapping.type);
    const own = subjectId && (type ? `${type}:${subjectId}` : subjectId);
    return { id: standardHeader(headers, "id") ?? own, type, subjectId };
  },

  shape(payload, { mapping = {} }) {
    const fields = Object.entries(mapping.metadata ?? {});
    return {
      subject: subjectIn(payload, mapping),
      metadata: scalarsOf(
        Object.fromEntries(fields.map(([key, path]) => [key, at(payload, path)])),
      ),
    };
  },
};
