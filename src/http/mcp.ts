import {
  type CallToolResult,
  createMcpHandler,
  McpServer,
  type StandardSchemaWithJSON,
} from "@modelcontextprotocol/server";
import { z } from "zod";
import { version } from "../../package.json";
import wording from "../../prompts/parts/mcp-tools.mustache";
import { createEvaluation } from "../actions/evaluations/evaluations.ts";
import { submitReview } from "../actions/reviews/reviews.ts";
import { getRubric, saveDraft } from "../actions/rubrics.ts";
import { subjectConsensus } from "../actions/statistics/statistics.ts";
import { getSubject } from "../actions/subjects.ts";
import { Label } from "../api/common.ts";
import { EvaluationBody, EvaluationRequest } from "../api/evaluations.ts";
import type { Scope } from "../api/keys.ts";
import { ReviewRequest } from "../api/reviews.ts";
import { RubricBody } from "../api/rubrics.ts";
import { ConsensusQuery } from "../api/statistics.ts";
import { requireScope } from "../core/caller.ts";
import { parseOrRefuse, strict } from "../core/shapes.ts";
import type { Context } from "../engine/context.ts";
import { render } from "../evaluators/prompting/render.ts";
import { explain } from "./replies.ts";
import type { Http } from "./route.ts";

interface Tool<Input = unknown> {
  /** Its description is the section of this name in prompts/parts/mcp-tools.mustache. */
  name: string;
  title: string;
  /** The scope of the route that does the same thing. */
  scope: Scope;
  input: z.ZodType<Input>;
  /** What clients are shown, where the action checks more than `input` does. */
  documentedInput?: z.ZodType;
  /** A reply with an `error` is reported as one. */
  run(ctx: Context, input: Input): Promise<Record<string, unknown>>;
}

const tool = <Input>(definition: Tool<Input>): Tool => definition;

export const tools: Tool[] = [
  tool({
    name: "evaluate_record_against_rubric",
    title: "Evaluate Record Against Rubric",
    scope: "evaluate",
    input: EvaluationRequest,
    documentedInput: EvaluationBody,
    run: createEvaluation,
  }),
  tool({
    name: "get_rubric",
    title: "Get Rubric",
    scope: "read",
    input: strict({ rubric: z.string().min(1) }),
    run: (ctx, { rubric }) => getRubric(ctx, rubric),
  }),
  tool({
    name: "get_rubric_subject",
    title: "Get Rubric Subject",
    scope: "read",
    input: strict({ subjectType: Label.default("content"), subjectId: Label }),
    run: (ctx, { subjectType, subjectId }) => getSubject(ctx, { type: subjectType, id: subjectId }),
  }),
  tool({
    name: "get_rubric_consensus",
    title: "Get Rubric Consensus",
    scope: "read",
    input: ConsensusQuery,
    run: subjectConsensus,
  }),
  tool({
    name: "create_rubric_draft",
    title: "Create Rubric Draft",
    scope: "admin",
    input: strict({ rubric: z.record(z.string(), z.unknown()) }),
    documentedInput: strict({ rubric: RubricBody }),
    run: (ctx, { rubric }) => saveDraft(ctx, rubric),
  }),
  tool({
    name: "submit_human_rubric",
    title: "Submit Human Rubric",
    scope: "review",
    input: ReviewRequest,
    run: submitReview,
  }),
];

const words = (name: string): string => render(wording, { [name]: true });

/** Answers one MCP message as its caller. Nothing is kept between messages. */
export function answerMcp(http: Http, ctx: Context, message: unknown): Promise<Response> {
  const handler = createMcpHandler(() => serverFor(ctx, http.get("requestId")));
  return handler.fetch(http.req.raw, { parsedBody: message });
}

function serverFor(ctx: Context, requestId: string): McpServer {
  const server = new McpServer(
    { name: "assay", version },
    { instructions: words("server"), capabilities: { tools: { listChanged: false } } },
  );
  for (const tool of tools) {
    const { name, title, scope } = tool;
    const annotations = { readOnlyHint: scope === "read", destructiveHint: scope === "admin" };
    server.registerTool(
      name,
      { title, description: words(name), inputSchema: shownOnly(tool), annotations },
      async (input) => resultOf(await call(tool, ctx, input, requestId)),
    );
  }
  return server;
}

/** The SDK only shows the schema. `call` checks it, so a refusal reads as it does over HTTP. */
function shownOnly({ input, documentedInput = input }: Tool): StandardSchemaWithJSON {
  return { "~standard": { ...documentedInput["~standard"], validate: (value) => ({ value }) } };
}

async function call(
  tool: Tool,
  ctx: Context,
  input: unknown,
  requestId: string,
): Promise<Record<string, unknown>> {
  try {
    requireScope(ctx.caller, tool.scope);
    return await tool.run(ctx, parseOrRefuse(tool.input, input, "The input"));
  } catch (error) {
    return { error: { ...(await explain(ctx, error, requestId)).details, requestId } };
  }
}

function resultOf(reply: Record<string, unknown>): CallToolResult {
  const content = [{ type: "text" as const, text: JSON.stringify(reply) }];
  return { content, structuredContent: reply, isError: Boolean(reply.error) };
}
