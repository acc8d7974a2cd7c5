import { z } from "zod";
import { getSubject, putSubject } from "../../actions/subjects.ts";
import { StoredSubject, SubjectContent } from "../../api/subjects.ts";
import { Subject } from "../../subject/content.ts";
import { route } from "../route.ts";

export const subjectRoutes = [
  route.put("/v1/subjects/{type}/{id}", {
    summary: "Store a record, to be judged by its type and id",
    scopes: ["evaluate"],
    body: z.unknown(),
    documentedBody: z
      .union([Subject, z.record(z.string(), z.unknown())])
      .describe("A Subject, or a record in the form that the content provider of this type reads."),
    reply: StoredSubject,
    handle: ({ ctx, params, body }) => putSubject(ctx, params, body),
  }),
  route.get("/v1/subjects/{type}/{id}", {
    summary: "Show a subject as a judge sees it",
    scopes: ["read", "evaluate"],
    reply: SubjectContent,
    handle: ({ ctx, params }) => getSubject(ctx, params),
  }),
];
