import { z } from "zod";
import { Scope } from "../../api/keys.ts";
import { route } from "../route.ts";

export const mcpRoutes = [
  route.post("/mcp", {
    summary: "Answer a Model Context Protocol message. Each tool checks its own scope",
    scopes: Scope.options,
    body: z.unknown(),
    reply: z.unknown(),
    async handle({ ctx, body, http }) {
      // The SDK is large, and most isolates never need it.
      const { answerMcp } = await import("../mcp.ts");
      return answerMcp(http, ctx, body);
    },
  }),
  route.get("/mcp", {
    summary: "Answer 405, which tells an MCP client that there is no event stream",
    scopes: Scope.options,
    reply: z.unknown(),
    handle: ({ http }) => http.body(null, 405, { Allow: "POST" }),
  }),
];
