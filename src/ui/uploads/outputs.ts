import type { RefOrRubric } from "../../api/rubrics.ts";
import type { ErrorDetails, Problem } from "../../core/errors.ts";
import { type FileItem, ITEM_COLUMNS, itemsIn } from "../../files/items.ts";
import { checkFields } from "../../files/subject-columns.ts";
import type { Rubric } from "../../rubric/schema.ts";
import type { Form } from "../page.tsx";
import { readUpload, refusalIn, type Upload } from "./read.ts";

export interface Outputs {
  upload: Upload;
  /** The good rows, as a batch takes them. One that records a failed request has `error` and no `subject`. */
  items: FileItem[];
  /** The file and line of an item. */
  placeOf(index: number): string;
  badRows: Problem[];
  /** What is and is not shown to a judge, in sentences. */
  notes: string[];
  keepsOthers: boolean;
  /** Why there are no items. */
  refusal?: ErrorDetails;
}

interface Purpose {
  /** What will judge the rows, if that is known. */
  rubric?: RefOrRubric;
  /** Its text, where the caller may read it, to check that the file has the fields that it reads. */
  body?: Rubric;
}

/** An uploaded file of outputs, read as `assay batch --skip-bad-rows` reads it. */
export async function readOutputs(form: Form, { rubric, body }: Purpose = {}): Promise<Outputs> {
  const upload = await readUpload(form, ITEM_COLUMNS);
  const { table } = upload;
  // The hidden field tells a box that was unticked from one that has not been shown yet.
  const keepsOthers = form.all("others").join() !== "asked";
  const none = {
    upload,
    items: [],
    placeOf: () => upload.name,
    badRows: [],
    notes: [],
    keepsOthers,
  };
  if (!table) return { ...none, refusal: upload.refusal };
  const notes: string[] = [];
  const note = (text: string): void => void notes.push(text);
  try {
    const options = { rubric, extraColumns: keepsOthers, skipBadRows: true };
    const { items, skipped, coverage, placeOf } = itemsIn(table, options, note);
    if (body) checkFields(body, coverage, note, table.advice.column);
    return { upload, items, placeOf, badRows: skipped, notes, keepsOthers };
  } catch (error) {
    return { ...none, refusal: refusalIn(error) };
  }
}
