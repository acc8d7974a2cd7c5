import { defined, isRecord } from "../../core/values.ts";
import type { SubjectFile } from "../content.ts";
import type { ContentProvider } from "../provider.ts";
import { asText, field } from "./fields.ts";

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
