import { z } from "zod";
import { parseOrRefuse } from "../../src/core/shapes.ts";
import type { ContentProvider } from "../../src/subject/provider.ts";

const Ticket = z.object({
  question: z.string(),
  comments: z.array(z.object({ body: z.string(), internal: z.boolean().optional() })),
  approvedAnswer: z.string().optional(),
});

/** Shows a judge what the customer saw. Internal notes and every other field stay out. */
export const supportTicket: ContentProvider = {
  type: "support-ticket",
  reads: "{question, comments: [{body, internal?}], approvedAnswer?}",
  shape(record) {
    const { question, comments, approvedAnswer } = parseOrRefuse(Ticket, record, "The ticket");
    const replies = comments.filter(({ internal }) => !internal).map(({ body }) => body);
    return { data: { input: question, output: replies.join("\n\n"), reference: approvedAnswer } };
  },
};
