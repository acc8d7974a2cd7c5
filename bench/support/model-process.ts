// The scripted model in a process of its own, so that it shares no event loop with a contestant.
import { startScriptedModel } from "../../test/support/scripted-model.ts";

const model = await startScriptedModel({ record: false });
const choice = { name: "select_choice", arguments: { reasons: "Scripted.", choice: "Meets" } };
let seen: unknown[] | undefined;

for (const delayMs of [0, 200]) {
  model.script(`judge-${delayMs}`, (body) => {
    seen?.push(body);
    return { delayMs, toolCalls: body.tools && [choice] };
  });
}

process.on("message", (order) => {
  process.send?.(seen ?? []);
  seen = order === "record" ? [] : undefined;
});
process.on("disconnect", () => process.exit());
process.send?.(model.url);
