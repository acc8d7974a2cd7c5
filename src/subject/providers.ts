import { check } from "../core/shapes.ts";
import { defined, isRecord, looseName } from "../core/values.ts";
import { contentOf, SHAPES, Subject, type SubjectFile } from "./content.ts";
import type { ContentProvider } from "./provider.ts";

/** The first of the named fields that the record has, as `finalPayload` or as `final_payload`. */
function field(record: Record<string, unknown>, ...names: string[]): unknown {
  const fields = new Map(Object.entries(record).map(([name, value]) => [looseName(name), value]));
  return names.map((name) => fields.get(looseName(name))).find((value) => value != null);
}

function asText(value: unknown): string | undefined {
  return value === undefined || typeof value === "string" ? value : JSON.stringify(value);
}

/**
 * Takes a record with an image for inline content even if malformed, so that it is refused and
 * never shown to the judge as base64 text.
 */
function isContentWithImage(record: Record<string, unknown>): boolean {
  const { text = "", data: _data, files, ...others } = record;
  const hasImage = Array.isArray(files) && files.some((file) => isRecord(file) && file.base64);
  return hasImage && typeof text === "string" && Object.keys(others).length === 0;
}

/** The default: a record in one of the inline shapes is read as that, and any other is data. */
const anyRecord: ContentProvider = {
  type: "content",
  reads: SHAPES,
  shape(record) {
    const isInline = isContentWithImage(record) || check(Subject, record).success;
    return isInline ? contentOf(record) : { data: record };
  },
};

function asFile(output: unknown): SubjectFile {
  if (!isRecord(output) || (output.text ?? output.base64) == null) return { text: asText(output) };
  const [name, mediaType, text, base64] = ["name", "mediaType", "text", "base64"].map((each) =>
    asText(field(output, each)),
  );
  return defined({ name, mediaType, text, base64 });
}

export const testRun: ContentProvider = {
  type: "test-run",
  reads: "{input, expectedOutput, actualOutput, resultDetails?, outputs?}",
  shape(record) {
    const outputs = field(record, "outputs", "files");
    return defined({
      text: asText(field(record, "resultDetails", "details")),
      data: defined({
        input: field(record, "input"),
        expectedOutput: field(record, "expectedOutput"),
        actualOutput: field(record, "actualOutput"),
      }),
      files: outputs === undefined ? undefined : [outputs].flat().map(asFile),
    });
  },
};

export const agentRun: ContentProvider = {
  type: "agent-run",
  reads: "{message, finalPayload, steps?, input?}",
  shape(record) {
    const message = field(record, "message", "finalMessage");
    const data = defined({
      input: field(record, "input"),
      finalPayload: field(record, "finalPayload"),
      message,
      steps: field(record, "steps"),
    });
    return defined({ text: asText(field(record, "finalMessage") ?? message), data });
  },
};

const PROVIDERS: ContentProvider[] = [anyRecord, testRun, agentRun];

export function providerFor(type: string): ContentProvider {
  return PROVIDERS.find((provider) => looseName(provider.type) === looseName(type)) ?? anyRecord;
}

/** Adds a custom provider. Call it as the Worker's entry module loads. */
export function registerProvider(provider: ContentProvider): void {
  if (PROVIDERS.some(({ type }) => looseName(type) === looseName(provider.type))) {
    throw new Error(`A content provider for "${provider.type}" is already registered.`);
  }
  PROVIDERS.push(provider);
}

export function listProviders(): readonly ContentProvider[] {
  return PROVIDERS;
}
