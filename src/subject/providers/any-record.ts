import { check } from "../../core/shapes.ts";
import { isRecord } from "../../core/values.ts";
import { contentOf, SHAPES, Subject } from "../inline.ts";
import type { ContentProvider } from "../provider.ts";

/** An image that is sent wrongly should be refused, not shown to the judge as base64 text. */
function isContentWithImage(record: Record<string, unknown>): boolean {
  const { text = "", data: _data, files, ...others } = record;
  const hasImage = Array.isArray(files) && files.some((file) => isRecord(file) && file.base64);
  return hasImage && typeof text === "string" && Object.keys(others).length === 0;
}

/** The default: a record in one of the inline shapes is read as that, and any other is data. */
export const anyRecord: ContentProvider = {
  type: "content",
  reads: SHAPES,
  shape(record) {
    const isInline = isContentWithImage(record) || check(Subject, record).success;
    return isInline ? contentOf(record) : { data: record };
  },
};
