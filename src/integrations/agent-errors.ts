// Reads from the text of an agent framework's error how a run ended.

const TURN_LIMIT =
  /max(imum)?[ _-]?(number of )?(turns|steps|iterations)|(recursion|iteration|model[ _]?call)[ _]?limit|request_limit|GraphRecursionError/i;

/** LangGraph pauses for a person, and hands over to another graph, by throwing. */
export function isControlFlow(error: string): boolean {
  return /\b(GraphInterrupt|NodeInterrupt|ParentCommand)\b/.test(error);
}

/** Python raises this in a stream whose reader has stopped reading. */
export function isReaderGone(error: string): boolean {
  return /^GeneratorExit\b/.test(error);
}

/** An error's own text is never repeated, since it may quote the subject. */
export function howItFailed(errors: string[]): string {
  if (errors.some((error) => /tripwire/i.test(error))) return "was stopped by a guardrail";
  return errors.some((error) => TURN_LIMIT.test(error)) ? "ran out of turns" : "crashed";
}
