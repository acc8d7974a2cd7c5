import type { ChatCompletionFunctionTool } from "openai/resources";
import { z } from "zod";
import toolInstructions from "../../prompts/parts/agent.mustache";
import notes from "../../prompts/parts/agent-notes.mustache";
import unreadNote from "../../prompts/parts/agent-unread.mustache";
import { JudgeFailure } from "../core/errors.ts";
import { jsonOr } from "../core/values.ts";
import type { ChatMessage, ChatReply } from "../models/calls.ts";
import type { Leaf } from "../rubric/tree.ts";
import { fence, renderContent } from "../subject/message.ts";
import { acceptOrRepair, checksFor, JudgeChat, tokenBudget, toolRequest } from "./ask.ts";
import { requireShowable } from "./attachments.ts";
import type { Evaluator, EvaluatorInput, EvaluatorOutput } from "./contract.ts";
import { askedOnce, explained, modelLeaves, refuseParts, withRuleAnswers } from "./model-leaves.ts";
import { briefingFor, promptNames } from "./prompting/compose.ts";
import { render } from "./prompting/render.ts";
import { userMessage, withExamples } from "./prompting/user-message.ts";

const PAGE_CHARACTERS = 24_000;
const PAGES_KEPT = 3;
const CALLS_PER_TURN = 3;

type ToolCall = ChatReply["toolCalls"][number];
type ToolMessage = Extract<ChatMessage, { role: "tool" }>;

const SubjectArguments = z.object({
  page: z.coerce.number().nullish(),
  search: z.string().nullish(),
});

function note(name: string, data: object = {}): string {
  return render(notes, { [name]: data });
}

const TOOLS = [
  tool("get_rubric", note("rubricTool"), {}),
  tool("get_rubric_subject", note("subjectTool"), {
    page: { type: "integer" },
    search: { type: "string" },
  }),
];

function tool(name: string, description: string, properties: object): ChatCompletionFunctionTool {
  const parameters = { type: "object", properties };
  return { type: "function", function: { name, description, parameters } };
}

/** The agent's two tools, which read one rubric and one subject and can reach nothing else. */
class AgentTools {
  private readonly input: EvaluatorInput;
  private readonly text: string;
  private readonly opened = new Set<number>();
  /** The messages that hold pages, oldest first, so that old ones can be taken out of view. */
  private readonly pagesHeld = new Map<ChatMessage, number[]>();
  readonly pageCount: number;

  constructor(input: EvaluatorInput) {
    this.input = input;
    this.text = renderContent(input.content);
    this.pageCount = Math.max(1, Math.ceil(this.text.length / PAGE_CHARACTERS));
  }

  get unreadPages(): number {
    return this.pageCount - this.opened.size;
  }

  open(number: number): string {
    this.opened.add(number);
    const page = this.text.slice(this.startOf(number), this.startOf(number + 1));
    return `${note("page", { number, count: this.pageCount })}\n${fence(page, this.input.nonce)}`;
  }

  answer(calls: ToolCall[]): ToolMessage[] {
    return calls.map((call, index) => {
      const { content, page } = index < CALLS_PER_TURN ? this.run(call) : said("tooManyCalls");
      const message: ToolMessage = { role: "tool", tool_call_id: call.id, content };
      if (page) this.pagesHeld.set(message, [page]);
      return message;
    });
  }

  /** A user turn with the next pages that the agent has not opened. */
  handOverUnread(): ChatMessage {
    const numbers = this.pageNumbers()
      .filter((number) => !this.opened.has(number))
      .slice(0, PAGES_KEPT);
    const pages = numbers.map((number) => this.open(number));
    const message: ChatMessage = {
      role: "user",
      content: [...pages, unreadNote.trim()].join("\n\n"),
    };
    this.pagesHeld.set(message, numbers);
    return message;
  }

  /** The messages with all but the newest pages closed, so that a long subject fits the context. */
  inView(messages: ChatMessage[]): ChatMessage[] {
    let pagesFromEnd = 0;
    return messages
      .toReversed()
      .map((message) => {
        const numbers = this.pagesHeld.get(message) ?? [];
        pagesFromEnd += numbers.length;
        if (numbers.length === 0 || pagesFromEnd <= PAGES_KEPT) return message;
        return {
          ...message,
          content: numbers.map((number) => note("closed", { number })).join("\n"),
        };
      })
      .reverse();
  }

  private run(call: ToolCall): { content: string; page?: number } {
    if (call.name === "get_rubric") {
      const { version } = this.input;
      const { name, instructions, passThreshold, scales, criteria } = version.unfilled ?? version;
      return { content: JSON.stringify({ name, instructions, passThreshold, scales, criteria }) };
    }
    if (call.name !== "get_rubric_subject") return said("noSuchTool");
    const asked = SubjectArguments.safeParse(jsonOr(call.arguments.trim() || "{}", null)).data;
    if (asked?.search && !asked.page) return said("found", { pages: this.pagesWith(asked.search) });
    const page = asked?.page ?? 1;
    if (!asked || !Number.isInteger(page) || page < 1 || page > this.pageCount) {
      return said("noSuchPage", { count: this.pageCount });
    }
    return { content: this.open(page), page };
  }

  private pageNumbers(): number[] {
    return Array.from({ length: this.pageCount }, (_, index) => index + 1);
  }

  private pagesWith(search: string): number[] {
    const wanted = search.slice(0, PAGE_CHARACTERS).toLowerCase();
    return this.pageNumbers().filter((page) => {
      const end = this.startOf(page + 1) + wanted.length - 1;
      return this.text.slice(this.startOf(page), end).toLowerCase().includes(wanted);
    });
  }

  /** Where a page starts: never between the halves of a surrogate pair. */
  private startOf(page: number): number {
    const offset = (page - 1) * PAGE_CHARACTERS;
    return (this.text.codePointAt(offset - 1) ?? 0) > 0xffff ? offset + 1 : offset;
  }
}

function said(name: string, data?: object): { content: string; page?: undefined } {
  return { content: note(name, data) };
}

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
    refuseParts(version, "the Agent evaluator");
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
      return explained(await acceptOrRepair(reply, chat, { messages, ...schemas }, question));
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
