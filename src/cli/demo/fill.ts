import { Webhook } from "standardwebhooks";
import { parse } from "yaml";
import { newSecret } from "../../api/integrations.ts";
import type { NextTask } from "../../api/reviews.ts";
import type { Run } from "../../api/runs.ts";
import type { BatchItemInput } from "../../client/batches.ts";
import { AssayClient } from "../../client/client.ts";
import { poll, route } from "../../client/http.ts";
import { DAY_MS } from "../../core/periods.ts";
import type { Rubric } from "../../rubric/schema.ts";
import { seededRandom } from "../../stats/random.ts";
import { usageError } from "../errors.ts";
import type { LogLine } from "../local/runtime.ts";
import { startLocalServer } from "../local/server.ts";
import { progressBar } from "../terminal/progress.ts";
import clock from "./clock.demo.js";
import supportReply from "./support-reply.yaml";
import ticketTriage from "./ticket-triage.yaml";
import { labelFor, RELEASES, type Ticket, ticket } from "./tickets.ts";

async function publish(client: AssayClient, rubric: Rubric): Promise<void> {
  await client.request("POST", "/v1/rubrics", { body: rubric });
  await client.request("POST", route`/v1/rubrics/${rubric.key ?? ""}/publish`);
}

/** Puts the sample data into a new data folder, all of it through the API. */
export async function fillDemo(folder: string, log: LogLine): Promise<void> {
  const server = await startLocalServer(folder, 0, log, { wrapper: clock });
  if (!server) throw usageError("Another process is filling this demo.");
  let behindMs = DAYS * DAY_MS;
  const client = new AssayClient({
    url: server.url,
    apiKey: server.settings.ASSAY_ADMIN_KEY,
    fetch(url, init) {
      const headers = new Headers(init.headers);
      headers.set("Demo-Behind-Ms", String(behindMs));
      return fetch(url, { ...init, headers });
    },
  });
  const progress = progressBar(DAYS);
  try {
    const rubric: Rubric = parse(supportReply);
    await publish(client, { ...rubric, passThreshold: 0.7, instructions: "Sample data." });
    await publish(client, rubric);
    await publish(client, parse(ticketTriage));
    await liveAMonth(client, (daysAgo) => {
      behindMs = daysAgo * DAY_MS;
      progress.update(DAYS - daysAgo);
    });
    await connectIntegrations(client);
    await client.request("POST", "/v1/keys", {
      body: { name: "Sample reviewer", scopes: ["review"] },
    });
  } finally {
    progress.stop();
    await server.stop();
  }
}

/** A source with a few deliveries, one of them faulty, and a sink that is paused. */
async function connectIntegrations(client: AssayClient): Promise<void> {
  const secret = newSecret();
  const source = { name: "helpdesk", kind: "standard", secret, rubric: "support-reply" };
  await client.request("POST", "/v1/sources", { body: source });
  for (const number of [901, 902, 903, 904]) {
    const { id, input, reply } = ticket(number, RELEASES.later);
    const data = number === 903 ? { id, input } : { id, input, output: reply };
    const body = { type: "reply.sent", data };
    const sentAt = new Date();
    const headers = {
      "webhook-id": id,
      "webhook-timestamp": String(Math.floor(sentAt.getTime() / 1000)),
      "webhook-signature": new Webhook(secret).sign(id, sentAt, JSON.stringify(body)),
    };
    await client.request("POST", "/v1/hooks/helpdesk", { body, headers });
  }
  const sink = { name: "team-alerts", kind: "webhook", url: "https://alerts.example/assay" };
  await client.request("POST", "/v1/sinks", {
    body: { ...sink, secret: newSecret(), enabled: false },
  });
}

const DAYS = 30;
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
async function liveAMonth(client: AssayClient, setClock: (daysAgo: number) => void): Promise<void> {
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
