import { Hono } from "hono";
import { requestId } from "hono/request-id";
import { matchedRoutes } from "hono/route";
import { logRequest, mount } from "./mount.ts";
import { errorReply, refuseRoute } from "./replies.ts";
import type { AppEnv } from "./route.ts";
import { routes } from "./routes/index.ts";

export const app = new Hono<AppEnv>();

// Pages answer whatever the API does not. Their code is loaded only when one is asked for.
app.use(async (http, next) => {
  const isApi =
    http.req.path.startsWith("/v1/") || matchedRoutes(http).some(({ path }) => path !== "/*");
  if (isApi) return next();
  const { ui } = await import("../ui/app.tsx");
  return ui.fetch(http.req.raw, http.env, http.executionCtx);
});
app.use(requestId(), logRequest);
mount(app, routes);
app.get("/openapi.json", async (http) => {
  const { describeApi } = await import("./openapi.ts");
  return http.json(describeApi(routes));
});

app.onError(errorReply);
app.notFound(refuseRoute);
