import { z } from "zod";
import { route } from "../route.ts";

export const healthRoutes = [
  route({
    method: "get",
    path: "/health",
    summary: "Say that the service is up",
    scopes: "public",
    reply: z.object({ status: z.literal("ok") }),
    handle: () => ({ status: "ok" as const }),
  }),
];
