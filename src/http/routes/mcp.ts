import { z } from "zod";
import { ErrorReply } from "../../api/common.ts";
import { Scope } from "../../api/keys.ts";
import { route } from "../route.ts";

const Id = z.union([z.string(), z.number()]);

const McpMessage = z
  .looseObject({
    jsonrpc: z.literal("2.0"),
    id: Id.optional().describe("A notification has none."),
    method: z.string().describe("Such as `tools/list` or `tools/call`."),
    params: z.looseObject({}).optional(),
  })
  .meta({ id: "McpMessage" });

const McpReply = z
  .looseObject({
    jsonrpc: z.literal("2.0"),
    id: Id.nullable().optional(),
    result: z.looseObject({}).optional(),
    error: z.looseObject({ code: z.int(), message: z.string() }).optional(),
  })
  .meta({ id: "McpReply" });

const refusal = (description: string) => ({ description, schema: z.union([McpReply, ErrorReply]) });

export const mcpRoutes = [
  route.post("/mcp", {
    summary: "Answer a Model Context Protocol message. Each tool checks its own scope",
    scopes: Scope.options,
    body: z.unknown(),
    documentedBody: z.union([McpMessage, z.unknown()]),
    reply: McpReply,
    replyTypes: ["application/json", "text/event-stream"],
    otherReplies: {
      202: { description: "A notification was taken." },
      400: refusal("The message could not be read."),
      404: refusal("There is no such method."),
      406: refusal("Accept must list application/json and text/event-stream."),
      415: refusal("Content-Type must be application/json."),
    },
    async handle({ ctx, body, http }) {
      // The SDK is large, and most isolates never need it.
      const { answerMcp } = await import("../mcp.ts");
      return answerMcp(http, ctx, body);
    },
  }),
  route.get("/mcp", {
    summary: "Answer 405, which tells an MCP client that there is no event stream",
    scopes: Scope.options,
    status: 405,
    reply: z.never(),
    replyTypes: [],
    handle: ({ http }) => http.body(null, 405, { Allow: "POST" }),
  }),
];
