import toolInstructions from "../../prompts/parts/agent.mustache";
import { JudgeFailure } from "../core/errors.ts";
import type { ChatMessage } from "../models/calls.ts";
import type { Leaf } from "../rubric/tree.ts";
import { AgentTools, CALLS_PER_TURN, note, PAGES_KEPT, TOOLS } from "./agent-tools.ts";
import { acceptOrRepair, checksFor } from "./ask.ts";
import { requireShowable } from "./attachments.ts";
import type { Evaluator, EvaluatorInput, EvaluatorOutput } from "./contract.ts";
import { JudgeChat, tokenBudget, toolRequest } from "./judge-chat.ts";
import { askedOnce, modelLeaves, withRuleAnswers } from "./model-leaves.ts";
import { briefingFor, promptNames } from "./prompting/compose.ts";
import { render } from "./prompting/render.ts";
import { userMessage, withExamples } from "./prompting/user-message.ts";

const TURNS = 24;
/** The first page comes with the question, and the last turn is for the verdict. */
const MOST_PAGES = 1 + (TURNS - 1) * CALLS_PER_TURN;
const INSTRUCTIONS = render(toolInstructions, {
  turns: TURNS,
  pagesKept: PAGES_KEPT,
  callsPerTurn: CALLS_PER_TURN,
});

export const agent: Evaluator = {
  name: "Agent",
  type: "Agent",
  aliases: ["AI"],
  description: "A chat model reads the rubric and pages through the subject with two tools.",

  needs(version, settings) {
    if (modelLeaves(version).length === 0) return { calls: 0 };
    const prompts = promptNames({ ...settings, judge: settings.agent ?? settings.judge });
    return { calls: TURNS, model: "chat", prompts };
  },

  async evaluate(input) {
    const leaves = modelLeaves(input.version);
    if (leaves.length === 0) return withRuleAnswers(input);
    return withRuleAnswers(input, async () => [
      await runLoop(input, leaves),
      askedOnce(input.settings),
    ]);
  },
};

async function runLoop(input: EvaluatorInput, leaves: Leaf[]): Promise<EvaluatorOutput> {
  requireShowable(input.content);
  const tools = new AgentTools(input);
  if (tools.pageCount > MOST_PAGES) {
    throw new JudgeFailure(
      "subject_too_large",
      `The subject has ${tools.pageCount} pages, and the agent can read ${MOST_PAGES}. Judge it in parts.`,
    );
  }
  const { system, ...schemas } = briefingFor(input, leaves);
  const opening = { label: "agent", temperature: 0, maxTokens: tokenBudget(leaves.length) };
  const chat = new JudgeChat(input.services, opening);
  const history: ChatMessage[] = [
    { role: "system", content: `${system}\n\n${INSTRUCTIONS}` },
    userMessage(withExamples(tools.open(1), leaves, input), input.content),
  ];

  for (let turn = 1; turn <= TURNS; turn++) {
    const last = turn === TURNS;
    // A hand-over of pages already asks for the verdict, and servers refuse two user turns running.
    if (last && history.at(-1)?.role !== "user")
      history.push({ role: "user", content: note("lastTurn") });
    const messages = tools.inView(history);
    const reply = await chat.send(
      {
        messages,
        tools: last ? undefined : TOOLS,
        // A server that enforces the schema allows no tool call, so it is sent once all is read.
        ...((last || tools.unreadPages === 0) && schemas),
      },
      `turn-${turn}`,
    );
    if (reply.toolCalls.length > 0) {
      history.push(toolRequest(reply), ...tools.answer(reply.toolCalls));
    } else if (tools.unreadPages === 0) {
      const question = { ...checksFor(input), leaves };
      return acceptOrRepair(reply, chat, { messages, ...schemas }, question);
    } else if (last) {
      throw new JudgeFailure(
        "subject_partly_read",
        `The agent ran out of turns with ${tools.unreadPages} of the subject's ${tools.pageCount} pages unread. Judge it in parts, or try another model.`,
      );
    } else {
      // A verdict on part of the subject does not count, so the unread pages are handed over.
      history.push(
        { role: "assistant", content: reply.text.trim() || "…" },
        tools.handOverUnread(),
      );
    }
  }
  throw new JudgeFailure(
    "agent_turns_exhausted",
    `The agent gave no verdict in ${TURNS} turns. Try the LLM evaluator, or another model.`,
  );
}
