import type { NextTask } from "../../api/tasks.ts";
import type { AssayClient } from "../../client/client.ts";
import { route } from "../../client/http.ts";
import { labelFor, type Ticket } from "./tickets.ts";

export async function queueAtRandom(client: AssayClient, random: number): Promise<void> {
  const body = { random, uncertain: 0 };
  await client.request("POST", "/v1/rubrics/support-reply/queue", { body });
}

/** Works through the review queue. */
export async function labelQueue(client: AssayClient): Promise<void> {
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
