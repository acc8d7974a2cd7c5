import { proposeRubric } from "../../actions/proposals/propose.ts";
import { recentOutputs } from "../../actions/proposals/recent.ts";
import {
  ImportedRubric,
  ImportRequest,
  Proposal,
  ProposalRequest,
  RecentOutputs,
  RecentQuery,
} from "../../api/proposals.ts";
import { type Advice, FLAGS } from "../../files/advice.ts";
import { rubricInSheet } from "../../files/rubric-sheet/sheet.ts";
import { route } from "../route.ts";

const FIELDS: Advice = {
  ...FLAGS,
  column: (column, header) => `columns: ${JSON.stringify({ [column]: header })}`,
  chooseColumn: (column) => `Give its header as columns.${column}.`,
};

export const proposalRoutes = [
  route.get("/v1/recent-outputs", {
    summary: "List the newest outputs of the traffic, each once, to be marked good or bad",
    scopes: ["read"],
    query: RecentQuery,
    reply: RecentOutputs,
    handle: ({ ctx, query }) => recentOutputs(ctx, query),
  }),
  route.post("/v1/rubrics/propose", {
    summary: "Group notes on outputs into failure modes and propose a rubric, storing nothing",
    scopes: ["admin"],
    body: ProposalRequest,
    reply: Proposal,
    handle: ({ ctx, body }) => proposeRubric(ctx, body),
  }),
  route.post("/v1/rubrics/import", {
    summary: "Read a rubric from a table of criteria by levels, storing nothing",
    scopes: ["admin"],
    body: ImportRequest,
    reply: ImportedRubric,
    handle: ({ body: { name, table, columns } }) =>
      rubricInSheet(new TextEncoder().encode(table), "table", {
        name,
        mapping: columns,
        advice: FIELDS,
      }),
  }),
];
