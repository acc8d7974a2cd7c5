import { z } from "zod";
import { getSubject, putSubject } from "../../actions/subjects.ts";
import { StoredSubject, SubjectContent } from "../../api/subjects.ts";
import { route } from "../route.ts";

export const subjectRoutes = [
  route.put("/v1/subjects/{type}/{id}", {
    summary: "Store a record, to be judged by its type and id",
    scopes: ["evaluate"],
    body: z.unknown(),
    documentedBody: z.record(z.string(), z.unknown()),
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
