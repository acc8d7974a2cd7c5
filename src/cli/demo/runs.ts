import type { Run } from "../../api/runs.ts";
import type { AssayClient } from "../../client/client.ts";
import { route } from "../../client/http.ts";
import { poll } from "../../client/resource.ts";
import { ticket } from "./tickets.ts";

const CASES = 30;

/** Runs the one suite on a release, and gives the run's id. */
export async function runSuite(
  client: AssayClient,
  release: string,
  baselineRun?: string,
): Promise<string> {
  const cases = Array.from({ length: CASES }, (_, index) => {
    const { topic, input, reply } = ticket(index + 1, release);
    return { name: `${topic}, order ${input.order}`, input, output: reply };
  });
  const definition = { name: "Support regression suite", rubric: "support-reply", cases };
  const body = { definition, baselineRun, gate: { minMeanScore: 0.7 }, metadata: { release } };
  const { id } = await client.request<Run>("POST", "/v1/runs", { body });
  const look = (): Promise<Run> => client.request("GET", route`/v1/runs/${id}`);
  await poll(look, ({ status }) => status !== "Running");
  return id;
}
