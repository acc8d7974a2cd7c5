import type { ChatCompletionFunctionTool } from "openai/resources";
import { z } from "zod";
import notes from "../../prompts/parts/agent-notes.mustache";
import unreadNote from "../../prompts/parts/agent-unread.mustache";
import type { ChatMessage, ChatReply } from "../models/calls.ts";
import { fence, renderContent } from "../subject/message.ts";
import type { EvaluatorInput } from "./contract.ts";
import { render } from "./prompting/render.ts";

const PAGE_CHARACTERS = 24_000;
export const PAGES_KEPT = 3;
export const CALLS_PER_TURN = 3;

type ToolCall = ChatReply["toolCalls"][number];
type ToolMessage = Extract<ChatMessage, { role: "tool" }>;

const SubjectArguments = z.object({
  page: z.coerce.number().nullish(),
  search: z.string().nullish(),
});

export function note(name: string, data: object = {}): string {
  return render(notes, { [name]: data });
}

export const TOOLS = [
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
export class AgentTools {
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
      const { name, instructions, passThreshold, scales, criteria } = this.input.version;
      return { content: JSON.stringify({ name, instructions, passThreshold, scales, criteria }) };
    }
    if (call.name !== "get_rubric_subject") return said("noSuchTool");
    const asked = parseArguments(call.arguments);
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

function parseArguments(text: string): z.infer<typeof SubjectArguments> | undefined {
  try {
    return SubjectArguments.parse(JSON.parse(text.trim() || "{}"));
  } catch {
    return undefined;
  }
}
