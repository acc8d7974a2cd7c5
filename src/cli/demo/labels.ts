import type { Task } from "../../api/tasks.ts";
import type { AssayClient } from "../../client/client.ts";
import { route } from "../../client/http.ts";
import type { Ticket } from "./tickets.ts";

export async function queueAtRandom(client: AssayClient, random: number): Promise<void> {
  const body = { random, uncertain: 0 };
  await client.request("POST", "/v1/rubrics/support-reply/queue", { body });
}

/** Works through the review queue. */
export async function labelQueue(client: AssayClient, tickets: Ticket[]): Promise<void> {
  for await (const { id, subjectId } of client.paginate<Task>("/v1/tasks", { status: "Open" })) {
    await client.request("POST", route`/v1/tasks/${id}/submit`, {
      body: {
        reviewer: "Sample data",
        answers: tickets.find((ticket) => ticket.id === subjectId)?.label,
        explanation: "Sample data: this label was made with the reply, and no person gave it.",
      },
    });
  }
}
