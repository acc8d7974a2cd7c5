import { z } from "zod";

export const SubjectsPlace = z
  .enum(["first", "last", "none"])
  .describe(
    "Where each row's input and output go: before its score, after the other columns, or nowhere. Default: last in a batch's CSV, and otherwise none.",
  );
export type SubjectsPlace = z.infer<typeof SubjectsPlace>;
