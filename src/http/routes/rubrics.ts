import { z } from "zod";
import {
  diffAny,
  diffVersions,
  discardDraft,
  getRubric,
  listRubrics,
  listVersions,
  publishRubric,
  retireRubric,
  saveDraft,
  scoreAnswers,
  validateDraft,
} from "../../actions/rubrics.ts";
import { PageQuery, pageOf } from "../../api/common.ts";
import {
  DiffQuery,
  DiffRequest,
  DraftQuery,
  PublishRequest,
  RubricBody,
  RubricCheck,
  RubricSummary,
  RubricVersion,
  SavedDraft,
  ScoreRequest,
  VersionSummary,
} from "../../api/rubrics.ts";
import { Diff } from "../../rubric/diff.ts";
import { Result } from "../../rubric/result.ts";
import { route } from "../route.ts";

export const rubricRoutes = [
  route.post("/v1/rubrics", {
    summary: "Save a rubric as the open draft of its key",
    scopes: ["admin"],
    body: z.unknown(),
    documentedBody: RubricBody,
    status: 201,
    query: DraftQuery,
    reply: SavedDraft,
    handle: ({ ctx, body, query }) => saveDraft(ctx, body, query),
  }),
  route.post("/v1/rubrics/{ref}/publish", {
    summary: "Number and freeze the draft, or bring back a retired version",
    scopes: ["admin"],
    body: PublishRequest,
    reply: VersionSummary,
    handle: ({ ctx, params, body }) => publishRubric(ctx, params.ref, body),
  }),
  route.post("/v1/rubrics/{ref}/retire", {
    summary: "Retire a version, keeping its evaluations",
    scopes: ["admin"],
    reply: VersionSummary,
    handle: ({ ctx, params }) => retireRubric(ctx, params.ref),
  }),
  route.delete("/v1/rubrics/{ref}/draft", {
    summary: "Discard the open draft",
    scopes: ["admin"],
    reply: VersionSummary,
    handle: ({ ctx, params }) => discardDraft(ctx, params.ref),
  }),
  route.get("/v1/rubrics", {
    summary: "List rubrics, by key",
    scopes: ["read"],
    query: PageQuery,
    reply: pageOf(RubricSummary),
    handle: ({ ctx, query }) => listRubrics(ctx, query),
  }),
  route.get("/v1/rubrics/{ref}", {
    summary: "Show one version of a rubric",
    scopes: ["read"],
    reply: RubricVersion,
    handle: ({ ctx, params }) => getRubric(ctx, params.ref),
  }),
  route.get("/v1/rubrics/{ref}/versions", {
    summary: "List a rubric's versions, newest first",
    scopes: ["read"],
    query: PageQuery,
    reply: pageOf(VersionSummary),
    handle: ({ ctx, params, query }) => listVersions(ctx, params.ref, query),
  }),
  route.get("/v1/rubrics/{ref}/diff", {
    summary: "Compare two versions of a rubric",
    scopes: ["read"],
    query: DiffQuery,
    reply: Diff.extend({ from: VersionSummary, to: VersionSummary }),
    handle: ({ ctx, params, query }) => diffVersions(ctx, params.ref, query),
  }),
  route.post("/v1/rubrics/validate", {
    summary: "List every problem that would stop a rubric from being published",
    scopes: ["read"],
    body: z.unknown(),
    documentedBody: RubricBody,
    reply: RubricCheck,
    handle: ({ body }) => validateDraft(body),
  }),
  route.post("/v1/rubrics/diff", {
    summary: "Compare any two rubrics",
    scopes: ["read"],
    body: DiffRequest,
    reply: Diff,
    handle: ({ ctx, body }) => diffAny(ctx, body),
  }),
  route.post("/v1/score", {
    summary: "Score answers, storing nothing",
    scopes: ["read"],
    body: ScoreRequest,
    reply: Result,
    handle: ({ ctx, body }) => scoreAnswers(ctx, body),
  }),
];
