import pLimit from "p-limit";
import type { RunOutput } from "../../../api/runs.ts";
import { AssayError } from "../../../core/errors.ts";
import { defined } from "../../../core/values.ts";
import { openingOf } from "../../../subject/case.ts";
import type { Subject } from "../../../subject/inline.ts";
import { shapeInline } from "../../../subject/shape.ts";
import type { PlacedTarget } from "../load.ts";
import { type Environment, fill, TargetFailure } from "./call.ts";
import { commandCall } from "./command.ts";
import { chatCall, endpointCall, outputAt } from "./http.ts";

const DEFAULT_TIMEOUT_SECONDS = 60;
const DEFAULT_CONCURRENCY = 4;

export interface Produced extends RunOutput {
  /** What the target said as it failed. */
  detail?: string;
}

export type Producer = (name: string, subject: Subject, stop: AbortSignal) => Promise<Produced>;

/** What a target is asked: the input, or a conversation up to its last user turn. */
export function inputOf({ input, messages }: Subject): unknown {
  const opening = messages && openingOf(messages);
  return input ?? (opening?.length ? opening : undefined);
}

/** Refuses a target that is set up wrongly. After that, its failures are results and never throw. */
export function producerFor(target: PlacedTarget, environment: Environment): Producer {
  const { timeout = DEFAULT_TIMEOUT_SECONDS, concurrency = DEFAULT_CONCURRENCY } = target;
  const open = target.command ? commandCall : target.model ? chatCall : endpointCall;
  const call = open(target, environment);
  // An unknown placeholder is refused here, and not once for each case.
  fill(target.send, { name: "", input: "", context: "" });
  const limit = pLimit(concurrency);
  return (name, subject, stop) =>
    limit(async () => {
      if (stop.aborted) return { error: "The run was stopped." };
      const clock = AbortSignal.timeout(Math.ceil(timeout * 1000));
      try {
        const question = { name, input: inputOf(subject), context: subject.context };
        const reply = await call(question, AbortSignal.any([stop, clock]));
        const output = target.output === undefined ? reply : outputAt(target.output, reply);
        const answered = withOutput(subject, output);
        shapeInline(answered);
        return { subject: answered };
      } catch (error) {
        if (clock.aborted) return { error: `The target gave no answer within ${timeout} s.` };
        if (error instanceof TargetFailure) return { error: error.message, detail: error.detail };
        if (error instanceof AssayError) return { error: error.message };
        throw error;
      }
    });
}

function withOutput({ input, messages, context, reference }: Subject, output: unknown): Subject {
  if (input !== undefined || !messages) return defined({ input, context, reference, output });
  const turns = [...openingOf(messages), { role: "assistant", content: output }];
  return defined({ messages: turns, context, reference });
}
