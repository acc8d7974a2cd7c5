import { z } from "zod";
import { Content } from "../subject/content.ts";

export const StoredSubject = z.object({ type: z.string(), id: z.string(), digest: z.string() });
export type StoredSubject = z.infer<typeof StoredSubject>;

export const SubjectContent = z.object({ ...StoredSubject.shape, ...Content.shape });
export type SubjectContent = z.infer<typeof SubjectContent>;
