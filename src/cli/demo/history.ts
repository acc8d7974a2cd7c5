import type { Run } from "../../api/runs.ts";
import type { NextTask } from "../../api/tasks.ts";
import type { BatchItemInput } from "../../client/batches.ts";
import type { AssayClient } from "../../client/client.ts";
import { route } from "../../client/http.ts";
import { poll } from "../../client/resource.ts";
import { seededRandom } from "../../stats/random.ts";
import { labelFor, RELEASES, type Ticket, ticket } from "./tickets.ts";

export const DAYS = 30;
const RELEASED_DAYS_AGO = 6;
/** On these days the bot sometimes wrote no reply, which leaves nothing to judge. */
const OUTAGE_DAYS_AGO = [11, 12];
const FIRST_TICKET = 1001;
const LABELS_A_DAY = 3;
const LEFT_TO_REVIEW = 12;

async function judgeDay(
  client: AssayClient,
  tickets: Ticket[],
  release: string,
  isLost: () => boolean,
): Promise<void> {
  const item = ({ id, topic }: Ticket, subject: BatchItemInput["subject"]): BatchItemInput => ({
    subjectId: id,
    subject,
    metadata: { topic },
  });
  const batches = {
    "ticket-triage": tickets
      .slice(0, tickets.length / 2)
      .map((one) =>
        item(one, { input: one.input.message, output: one.triage, reference: one.topic }),
      ),
    "support-reply": tickets.map((one) =>
      item(one, { input: one.input, output: isLost() ? undefined : one.reply }),
    ),
  };
  await Promise.all(
    Object.entries(batches).map(async ([rubric, items]) => {
      const { id } = await client.batches.create({ rubric, items, metadata: { release } });
      await client.batches.wait(id);
    }),
  );
}

/** A month of traffic, labels and test runs, a day at a time. */
export async function liveAMonth(
  client: AssayClient,
  setClock: (daysAgo: number) => void,
): Promise<void> {
  const random = seededRandom("history");
  let next = FIRST_TICKET;
  let lastRun: string | undefined;
  for (let daysAgo = DAYS - 1; daysAgo >= 0; daysAgo--) {
    setClock(daysAgo);
    const release = daysAgo > RELEASED_DAYS_AGO ? RELEASES.earlier : RELEASES.later;
    const tickets = Array.from({ length: 24 + Math.floor(random() * 14) }, () =>
      ticket(next++, release),
    );
    await judgeDay(
      client,
      tickets,
      release,
      () => OUTAGE_DAYS_AGO.includes(daysAgo) && random() < 0.3,
    );
    await queueAtRandom(client, LABELS_A_DAY);
    await labelQueue(client);
    if (daysAgo % 14 === RELEASED_DAYS_AGO) lastRun = await runSuite(client, release, lastRun);
  }
  await queueAtRandom(client, LEFT_TO_REVIEW);
}

async function queueAtRandom(client: AssayClient, random: number): Promise<void> {
  const body = { random, uncertain: 0 };
  await client.request("POST", "/v1/rubrics/support-reply/queue", { body });
}

/** Works through the review queue. */
async function labelQueue(client: AssayClient): Promise<void> {
  const reviewer = "Sample data";
  const explanation = "Sample data: this label was made with the reply, and no person gave it.";
  for (;;) {
    const { task } = await client.request<NextTask>("POST", "/v1/tasks/next", {
      body: { reviewer },
    });
    if (!task?.subject) return;
    const { input, output } = task.subject.data as { input: Ticket["input"]; output: string };
    const body = { reviewer, explanation, answers: labelFor(input.order, output) };
    await client.request("POST", route`/v1/tasks/${task.id}/submit`, { body });
  }
}

const CASES = 30;

/** Runs the one suite on a release, and gives the run's id. */
async function runSuite(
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
