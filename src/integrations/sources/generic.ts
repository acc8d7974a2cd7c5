import type { Mapping } from "../../api/source-options.ts";
import { defined } from "../../core/values.ts";
import { at, listAt, scalarsOf, textAt } from "../json.ts";
import { type SourceKind, unshapeable } from "./contract.ts";
import { standardHeader, verifyHmac, verifyStandard, verifyToken } from "./signatures.ts";
import { chatTurn } from "./turns.ts";

const MEND = "Correct the source's mapping, then replay.";

function mapped(payload: unknown, path: string | undefined): unknown {
  return path === undefined ? undefined : (at(payload, path) ?? undefined);
}

function subjectIn(payload: unknown, mapping: Mapping): Record<string, unknown> {
  const paths = [mapping.input, mapping.output, mapping.context, mapping.reference];
  const [input, output, context, reference] = paths.map((path) => mapped(payload, path));
  if (output !== undefined) return defined({ input, output, context, reference });
  const listed = mapping.messages === undefined ? [] : listAt(payload, mapping.messages);
  const { role = "role", content } = mapping;
  const messages = listed.flatMap((message) => chatTurn(message, role, content));
  if (messages.length > 0 && !listed.some((message) => textAt(message, role))) {
    throw unshapeable(`No turn at "${mapping.messages}" says who spoke in "${role}".`, MEND);
  }
  if (messages.length > 0) return defined({ messages, context, reference });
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
