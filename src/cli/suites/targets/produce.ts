import pLimit from "p-limit";
import type { RunOutput } from "../../../api/runs.ts";
import { AssayError } from "../../../core/errors.ts";
import { defined } from "../../../core/values.ts";
import { openingOf } from "../../../subject/case.ts";
import type { Subject } from "../../../subject/content.ts";
import { readTurns } from "../../../subject/conversation/read.ts";
import type { Turn } from "../../../subject/conversation/turn.ts";
import { shapeInline } from "../../../subject/shape.ts";
import type { PlacedTarget } from "../load.ts";
import {
  chatCall,
  commandCall,
  type Environment,
  endpointCall,
  fill,
  TargetFailure,
  underSystem,
} from "./call.ts";
import { type Answer, answerIn } from "./reply.ts";

const DEFAULT_TIMEOUT_SECONDS = 60;
const DEFAULT_CONCURRENCY = 4;

export interface Produced extends RunOutput {
  /** What the target said as it failed. */
  detail?: string;
}

export type Producer = (name: string, subject: Subject, stop: AbortSignal) => Promise<Produced>;

/** What a target is asked: the input, a conversation up to its last user turn, or one and then the input. */
export function inputOf({ input, messages }: Subject): unknown {
  const opening = messages && openingOf(messages);
  if (!opening?.length) return input;
  if (input === undefined) return opening;
  return [...(messages ?? []), ...(readTurns(input) ?? [{ role: "user", content: input }])];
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
        const { context, tools, files } = subject;
        const question = { name, input: inputOf(subject), context, tools, files };
        const reply = await call(question, AbortSignal.any([stop, clock]));
        const answered = withAnswer(subject, answerIn(reply, target, question.input), target);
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

/** The judge is shown the system prompt and tools that the target had, not those of the case. */
function withAnswer(
  subject: Subject,
  answer: Answer,
  { system, parameters }: PlacedTarget,
): Subject {
  const asSent = <T>(history: T): T | Turn[] => {
    const turns = readTurns(history) ?? [];
    const isReplaced = system !== undefined && turns.some(({ role }) => role === "system");
    return isReplaced ? underSystem(system, turns) : history;
  };
  const { input, messages, reference, files } = subject;
  return defined({
    input: asSent(input),
    messages: messages && asSent(input === undefined ? openingOf(messages) : messages),
    context: answer.context ?? subject.context,
    reference,
    tools: Array.isArray(parameters?.tools) ? parameters.tools : subject.tools,
    files,
    output: answer.output,
  });
}
