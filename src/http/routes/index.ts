import type { Route } from "../route.ts";
import { agentRoutes } from "./agents.ts";
import { batchRoutes } from "./batches.ts";
import { calibrationRoutes } from "./calibration.ts";
import { comparisonRoutes } from "./comparisons.ts";
import { erasureRoutes } from "./erasures.ts";
import { evaluationRoutes } from "./evaluations.ts";
import { evaluatorRoutes } from "./evaluators.ts";
import { keyRoutes } from "./keys.ts";
import { mcpRoutes } from "./mcp.ts";
import { modelRoutes } from "./models.ts";
import { promptRoutes } from "./prompts.ts";
import { proposalRoutes } from "./proposals.ts";
import { rubricRoutes } from "./rubrics.ts";
import { runRoutes } from "./runs.ts";
import { selfCheckRoutes } from "./self-check.ts";
import { serviceRoutes } from "./service.ts";
import { sinkRoutes } from "./sinks.ts";
import { sourceRoutes } from "./sources.ts";
import { statisticsRoutes } from "./statistics.ts";
import { subjectRoutes } from "./subjects.ts";
import { taskRoutes } from "./tasks.ts";
import { testRoutes } from "./tests.ts";
import { trafficRoutes } from "./traffic.ts";
import { transferRoutes } from "./transfer.ts";

export const routes: Route[] = [
  ...serviceRoutes,
  ...rubricRoutes,
  ...proposalRoutes,
  ...evaluationRoutes,
  ...subjectRoutes,
  ...batchRoutes,
  ...statisticsRoutes,
  ...comparisonRoutes,
  ...evaluatorRoutes,
  ...promptRoutes,
  ...modelRoutes,
  ...agentRoutes,
  ...testRoutes,
  ...runRoutes,
  ...selfCheckRoutes,
  ...taskRoutes,
  ...calibrationRoutes,
  ...erasureRoutes,
  ...transferRoutes,
  ...keyRoutes,
  ...mcpRoutes,
  ...sourceRoutes,
  ...trafficRoutes,
  ...sinkRoutes,
];
