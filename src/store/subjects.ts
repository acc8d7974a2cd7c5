export const DEFAULT_SUBJECT_TYPE = "content";

export interface SubjectName {
  type: string;
  id: string;
}

/** A test's content is a subject record, so that it is in R2 and can be erased like any other. */
export const TEST_SUBJECT_TYPE = "stored-test";
