import type { BatchItemInput } from "../../client/batches.ts";
import type { AssayClient } from "../../client/client.ts";
import { seededRandom } from "../../stats/random.ts";
import { RELEASES, type Ticket, ticket } from "./tickets.ts";

const DAYS = 30;
const DAYS_SINCE_RELEASE = 7;
const FIRST_TICKET = 1001;

/** A month of traffic, judged a day at a time. `setClock` takes a number of days ago. */
export async function judgeHistory(
  client: AssayClient,
  setClock: (daysAgo: number) => void,
): Promise<Ticket[]> {
  const random = seededRandom("history");
  const all: Ticket[] = [];
  for (let daysAgo = DAYS - 1; daysAgo >= 0; daysAgo--) {
    setClock(daysAgo);
    const release = daysAgo < DAYS_SINCE_RELEASE ? RELEASES.later : RELEASES.earlier;
    const tickets = Array.from({ length: 36 + Math.floor(random() * 20) }, (_, index) =>
      ticket(FIRST_TICKET + all.length + index, release),
    );
    all.push(...tickets);
    const judge = async (rubric: string, subjectOf: (one: Ticket) => BatchItemInput["subject"]) => {
      const items = tickets.map((one) => ({
        subjectId: one.id,
        subject: subjectOf(one),
        metadata: { topic: one.topic },
      }));
      const { id } = await client.batches.create({ rubric, items, metadata: { release } });
      await client.batches.wait(id);
    };
    // For two days the bot sometimes wrote no reply, which leaves nothing to judge.
    const isLost = (): boolean => (daysAgo === 11 || daysAgo === 12) && random() < 0.25;
    await Promise.all([
      judge("support-reply", ({ input, reply }) =>
        isLost() ? { input } : { input, output: reply },
      ),
      judge("ticket-triage", ({ input, triage, topic }) => ({
        input: input.message,
        output: triage,
        reference: topic,
      })),
    ]);
  }
  return all;
}
