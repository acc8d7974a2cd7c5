import {
  getPrompt,
  listPrompts,
  listRevisions,
  previewPrompt,
  savePrompt,
} from "../../actions/prompts.ts";
import { PageQuery, pageOf } from "../../api/common.ts";
import {
  Preview,
  PreviewRequest,
  PromptKind,
  PromptQuery,
  PromptRequest,
  PromptRevision,
} from "../../api/prompts.ts";
import { parseOrRefuse } from "../../core/shapes.ts";
import { route } from "../route.ts";

function kindIn({ kind }: { kind: string }): PromptRevision["kind"] {
  return parseOrRefuse(PromptKind, kind, "The kind of prompt");
}

export const promptRoutes = [
  route.get("/v1/prompts", {
    summary: "List the latest revision of each prompt",
    scopes: ["read"],
    query: PromptQuery,
    reply: pageOf(PromptRevision),
    handle: ({ ctx, query }) => listPrompts(ctx, query),
  }),
  route.post("/v1/prompts", {
    summary: "Add a prompt, or its next revision",
    scopes: ["admin"],
    body: PromptRequest,
    status: 201,
    reply: PromptRevision,
    otherReplies: {
      200: { description: "The latest revision says the same already.", schema: PromptRevision },
    },
    async handle({ ctx, body, http }) {
      const { prompt, created } = await savePrompt(ctx, body);
      return http.json(prompt, created ? 201 : 200);
    },
  }),
  route.post("/v1/prompts/preview", {
    summary: "Show the messages that an evaluation would send, without calling a model",
    scopes: ["read"],
    body: PreviewRequest,
    reply: Preview,
    handle: ({ ctx, body }) => previewPrompt(ctx, body),
  }),
  route.get("/v1/prompts/{kind}/{name}", {
    summary: "Show a prompt, as name or name@revision",
    scopes: ["read"],
    reply: PromptRevision,
    handle: ({ ctx, params }) => getPrompt(ctx, kindIn(params), params.name),
  }),
  route.get("/v1/prompts/{kind}/{name}/revisions", {
    summary: "List a prompt's revisions, newest first",
    scopes: ["read"],
    query: PageQuery,
    reply: pageOf(PromptRevision),
    handle: ({ ctx, params, query }) => listRevisions(ctx, kindIn(params), params.name, query),
  }),
];
