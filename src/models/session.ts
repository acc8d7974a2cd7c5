import { JudgeFailure } from "../core/errors.ts";
import { LIMITS } from "../core/limits.ts";
import type { Warning } from "../rubric/result.ts";
import { ask, type Outcome } from "./ask.ts";
import type { Line, Slot } from "./attempt.ts";
import type { DecisionReply, DecisionRequest, ModelServices } from "./calls.ts";
import { chatCall } from "./chat.ts";
import { decisionCalls } from "./decision.ts";
import type { Secrets } from "./endpoint.ts";
import { journalled } from "./journal.ts";
import type { Candidate, Exchange, Journal, ModelGates, Routing } from "./routing.ts";
import { totalUsage, type Usage } from "./usage.ts";
import type { WireCall } from "./wire.ts";

export interface SessionOptions {
  routing: Routing;
  secrets: Secrets;
  /** For each attempt, from the moment it has its slot. */
  timeoutMs?: number;
  slot?: Slot;
  journal?: Journal;
  gates?: ModelGates;
  background?: boolean;
}

export interface SessionReport {
  exchanges: Exchange[];
  usage: Usage;
  /** Who answered, joined by "+". When nobody did, who was asked. */
  model: string | null;
  modelReason: string | null;
  warnings: Warning[];
}

/** The model calls of one evaluation. */
export interface ModelSession {
  services: ModelServices;
  report(): SessionReport;
}

interface Ended {
  outcome: Outcome<unknown>;
  exchanges: Exchange[];
}

const direct: Slot = (send) => send(fetch);

export function openSession(options: SessionOptions): ModelSession {
  const { routing, secrets, gates, journal, background } = options;
  const { timeoutMs = LIMITS.defaultTimeoutMs, slot = direct } = options;
  const line: Line = { secrets, timeoutMs, slot, gates, background };
  /** In the order the calls began, so that a report does not depend on who was quickest. */
  const calls: (Ended | undefined)[] = [];

  async function run<Reply>(call: WireCall<Reply>, candidates: Candidate[]): Promise<Reply> {
    const place = calls.push(undefined) - 1;
    const outcome = await journalled(journal, call.label, () => ask(line, call, candidates));
    calls[place] = { outcome, exchanges: exchangesOf(outcome, call, candidates) };
    if ("failure" in outcome) throw new JudgeFailure(outcome.failure.code, outcome.failure.message);
    return outcome.reply;
  }

  function candidatesFor(member: string | undefined, routed: Candidate[]): Candidate[] {
    if (member === undefined) return routed;
    const seat = routing.panel.find(({ name }) => name === member);
    if (seat) return [seat.candidate];
    throw new JudgeFailure("model_not_configured", `"${member}" is not in settings.panel.`);
  }

  async function decide(request: DecisionRequest): Promise<DecisionReply> {
    const candidates = candidatesFor(request.model, routing.decision);
    const asked = decisionCalls(request).map((call) => run(call, candidates));
    // All end before any failure is thrown, so that none is missing from the record.
    await Promise.allSettled(asked);
    const parts = await Promise.all(asked);
    return {
      model: distinct(parts.map(({ model }) => model)).join("+"),
      probabilities: parts.flatMap(({ probabilities }) => probabilities),
    };
  }

  return {
    services: {
      chat: async (request) => run(chatCall(request), candidatesFor(request.model, routing.chat)),
      ...(routing.decision.length > 0 && { decide }),
    },
    report: () => reportOn(calls.filter((call) => call !== undefined)),
  };
}

function exchangesOf<Reply>(
  { attempts }: Outcome<Reply>,
  call: WireCall<Reply>,
  candidates: Candidate[],
): Exchange[] {
  return attempts.map(({ quirks, ...record }) => {
    const candidate = candidates.find(({ profile }) => profile.id === record.model);
    const request = candidate ? call.prepare(candidate, quirks).body : {};
    return { label: call.label, request, ...record };
  });
}

const distinct = (texts: string[]): string[] => [...new Set(texts)];

function reportOn(calls: Ended[]): SessionReport {
  const exchanges = calls.flatMap((call) => call.exchanges);
  const answers = calls.flatMap(({ outcome }) => ("reply" in outcome ? [outcome] : []));
  const models = answers.length > 0 ? answers : exchanges.slice(-1);
  const warnings = answers.flatMap((answer) => answer.warnings);
  return {
    exchanges,
    usage: totalUsage(exchanges),
    model: distinct(models.map(({ model }) => model)).join("+") || null,
    modelReason: distinct(answers.map(({ reason }) => reason)).join(" ") || null,
    warnings: [...new Map(warnings.map((warning) => [warning.code, warning])).values()],
  };
}
