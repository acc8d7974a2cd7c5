import { verdict } from "../scripted-control.ts";

const SCORES = { Fair: 0.5, Good: 1 };

/** A subject says what a sound reply to it is, so a score from anywhere else shows. */
export function subjectFor(name, random) {
  const draw = random();
  const level = draw < 0.08 ? "Hopeless" : draw < 0.5 ? "Fair" : "Good";
  return { name, score: SCORES[level], subject: { output: `Subject ${name} is ${level}.` } };
}

const poor = verdict({ accuracy: "Poor", tone: "Poor" }).content;

const OUTAGES = [
  { hang: true },
  { reset: true },
  { endless: true },
  { status: 500, body: "<html>Bad gateway</html>" },
  { status: 429, headers: { "retry-after-ms": "20" }, body: {} },
  { status: 200, body: { error: { code: 502, message: "Upstream failed" } } },
  { status: 200, body: '{"choices": [{"mess' },
];

/** None of these may become a score. */
const FAULTS = [
  ...OUTAGES,
  { content: "I would rather talk about the weather." },
  { content: "" },
  { content: null, message: { refusal: "No." } },
  { content: poor, finish_reason: "length" },
  { content: `<think>${poor}</think>` },
  verdict({ accuracy: "Splendid", tone: null }),
];

/** In a comparison, a Good subject wins and a Fair one ties, which gives it its own score. */
function soundAnswer(level, messages) {
  const [, place] = /\[(first|second)\]\\nSubject/.exec(messages) ?? [];
  if (!place) return level;
  return level === "Fair" ? "Tie" : place === "first" ? "First" : "Second";
}

/** A script that misbehaves at `rate`, and notes each call under its subject's name. */
export function unreliableJudge(random, rate) {
  const calls = new Map();
  const script = (body, _index, { authorization: life }) => {
    const [, name, level] = /Subject (\S+) is (\w+)/.exec(JSON.stringify(body.messages)) ?? [];
    // A canary has no subject.
    if (!name) return random() < rate ? { status: 500, body: {} } : {};
    const faulty = level === "Hopeless" || random() < rate;
    const fault = faulty && FAULTS[Math.floor(random() * FAULTS.length)];
    const call = { faulty, outage: OUTAGES.includes(fault), life };
    calls.set(name, [...(calls.get(name) ?? []), call]);
    if (fault) return fault;
    const answer = {
      answer: soundAnswer(level, JSON.stringify(body.messages)),
      rationale: `About ${name}.`,
    };
    return { ...verdict({ accuracy: answer, tone: answer }), delayMs: random() * 100 };
  };
  return { calls, script };
}
