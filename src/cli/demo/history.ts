import type { BatchItemInput } from "../../client/batches.ts";
import type { AssayClient } from "../../client/client.ts";
import { seededRandom } from "../../stats/random.ts";
import { labelQueue, queueAtRandom } from "./labels.ts";
import { runSuite } from "./runs.ts";
import { RELEASES, type Ticket, ticket } from "./tickets.ts";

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
