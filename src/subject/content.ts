import { z } from "zod";
import { hashOf } from "../core/hash.ts";
import { strict } from "../core/shapes.ts";

export const SubjectFile = strict({
  name: z.string().optional(),
  mediaType: z.string().optional(),
  text: z.string().optional().describe("The content of a text file."),
  base64: z.string().optional().describe("The content of an image."),
});
export type SubjectFile = z.infer<typeof SubjectFile>;

/** What a judge is shown, whatever shape the subject arrived in. */
export const Content = z
  .object({
    text: z.string().optional(),
    data: z.unknown().optional(),
    files: z.array(SubjectFile).optional(),
  })
  .meta({ id: "Content" });
export type Content = z.infer<typeof Content>;

/** The key by which content is stored and compared. It ignores the order of fields. */
export function digestOf(content: Content): Promise<string> {
  return hashOf(content);
}
