import {
  type CallToolResult,
  createMcpHandler,
  McpServer,
  type StandardSchemaWithJSON,
} from "@modelcontextprotocol/server";
import { version } from "../../../package.json";
import wording from "../../../prompts/parts/mcp-tools.mustache";
import { requireScope } from "../../core/caller.ts";
import { parseOrRefuse } from "../../core/shapes.ts";
import type { Context } from "../../engine/context.ts";
import { render } from "../../evaluators/prompting/render.ts";
import { explain } from "../errors.ts";
import type { Http } from "../route.ts";
import { type Tool, tools } from "./tools.ts";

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
