import { z } from "zod";

export const EvaluatorList = z
  .object({
    items: z.array(
      z.object({
        name: z.string(),
        type: z.string(),
        aliases: z.array(z.string()),
        description: z.string(),
      }),
    ),
    nextCursor: z.null(),
    contentProviders: z.array(z.object({ type: z.string(), reads: z.string() })),
  })
  .meta({ id: "EvaluatorList" });
export type EvaluatorList = z.infer<typeof EvaluatorList>;
