import type { Task } from "../../api/tasks.ts";
import type { AssayClient } from "../../client/client.ts";
import { route } from "../../client/http.ts";
import type { Ticket } from "./tickets.ts";

const LABELLED = 80;
const LEFT_WAITING = 12;

/** Works through most of a review queue, and leaves the rest for the visitor. */
export async function labelSample(client: AssayClient, tickets: Ticket[]): Promise<void> {
  const body = { random: LABELLED + LEFT_WAITING, uncertain: 0 };
  await client.request("POST", "/v1/rubrics/support-reply/queue", { body });
  const tasks = await Array.fromAsync(client.paginate<Task>("/v1/tasks"));
  const labels = new Map(tickets.map(({ id, label }) => [id, label]));
  for (const { id, subjectId } of tasks.slice(0, LABELLED)) {
    await client.request("POST", route`/v1/tasks/${id}/submit`, {
      body: {
        reviewer: "Sample data",
        answers: labels.get(subjectId),
        explanation: "Sample data: this label was made with the reply, and no person gave it.",
      },
    });
  }
}
