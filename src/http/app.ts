import { Hono } from "hono";
import { requestId } from "hono/request-id";
import { AssayError } from "../core/errors.ts";
import { errorReply } from "./errors.ts";
import { mount } from "./mount.ts";
import { logRequest } from "./request-log.ts";
import type { AppEnv } from "./route.ts";
import { routes } from "./routes/index.ts";

export const app = new Hono<AppEnv>();

app.use(requestId(), logRequest);
mount(app, routes);
app.get("/openapi.json", async (http) => {
  const { describeApi } = await import("./openapi.ts");
  return http.json(describeApi(routes));
});

app.onError(errorReply);
app.notFound((http) => {
  const message = `There is no route ${http.req.method} ${http.req.path.slice(0, 200)}.`;
  const hint = "/docs and /openapi.json list the routes.";
  return errorReply(new AssayError(404, { code: "route_not_found", message, hint }), http);
});
