import { AssayError, inputError } from "../core/errors.ts";
import { structureOf } from "../core/json.ts";
import { someOf } from "../core/phrases.ts";
import { defined, isRecord, looseName, numberFrom } from "../core/values.ts";
import type { Subject } from "../subject/content.ts";
import { readConversation, readTurns } from "../subject/conversation/read.ts";
import {
  looksLikeTranscript,
  opensWithUser,
  readTranscript,
  type Said,
} from "../subject/conversation/transcript.ts";
import { replyIn } from "../subject/view.ts";
import type { MappingHint } from "./advice.ts";
import { listHeaders } from "./columns.ts";
import { isBlank, isDirective } from "./grid.ts";
import { structureIn } from "./literals.ts";
import { failedReply, failureIn, outcomeIn } from "./replies.ts";
import { type Coverage, refuseMistyped, refuseTwoOutputs } from "./subject-columns.ts";
import type { Row, Table } from "./table.ts";

// A table's rows as subjects. Batches, suites, labels and pairs all read them here, so that the
// same cells give the same subject and the same digest.

interface RowSubject {
  /** Not yet checked, and without an output if the row has none. */
  subject: Subject;
  /** Why there is no output, where the row records a request that failed. */
  failure?: string;
  /** Whether its messages wait for an output that the row should have had. */
  isUnanswered?: boolean;
  /** Whether the row is a line of a provider's batch results. */
  isFromBatch?: boolean;
  /** The filled cells that are no part of the subject, by header. */
  others: Record<string, unknown>;
}

/** A check as promptfoo and its like write one in a cell. */
const ASSERTION =
  /^(not-)?(i?contains(-any|-all|-json)?|equals|regex|starts-with|is-json|similar|llm-rubric|factuality|model-graded-\w+|javascript|python|grade|fn)(\([\d.]+\))?:/;
const NAMES_SHOWN = 100;
/** A transcript may open with a bracket too, as in "[10:02] User: …". */
const MEANT_AS_JSON = /^\s*(\{|\[\s*([[{\]"']|$))/;

/** One row's cells that may go into its subject, with a record of the ones that did. */
class Cells {
  readonly used = new Map<string, string>();
  readonly row: Row<string>;
  readonly #columns: readonly string[];

  constructor(row: Row<string>, columns: readonly string[]) {
    this.row = row;
    this.#columns = columns;
  }

  written(column: string): unknown {
    return this.#columns.includes(column) ? this.row.value(column) : undefined;
  }

  filled(column: string): unknown {
    const value = this.written(column);
    return isBlank(value) ? undefined : value;
  }

  /** Notes that `column` gave the subject's `field`, if it gave a value. */
  use<Value>(column: string, value: Value, field = column): Value {
    if (value !== undefined) this.used.set(column, field);
    return value;
  }

  unused(): Record<string, unknown> {
    const columns = this.#columns.filter(
      (one) => !this.used.has(one) && this.filled(one) !== undefined,
    );
    const cells = columns.map((column) => [this.row.headerOf(column), this.filled(column)]);
    return { ...Object.fromEntries(cells), ...this.row.rest() };
  }
}

export class SubjectReader {
  readonly #table: Table<string>;
  readonly #columns: string[];
  /** The column that is judged. */
  readonly #judged: "output" | "answer";
  /** The columns that some row fills beside an output. Beside these, a blank output is judged. */
  readonly #besideOutput: Set<string>;
  readonly #isJudgedFilled: boolean;
  readonly #isProduced: boolean;
  readonly #seen = new Map<string, string>();
  readonly #unseen = new Set<string>();
  #hasTurns = false;

  /**
   * `columns` are those of the table that may hold a part of the subject. `isProduced` says that a
   * target gives the outputs, so that "answer" can only be the reference.
   */
  constructor(
    table: Table<string>,
    columns: readonly string[],
    say: MappingHint = table.advice.column,
    isProduced = false,
  ) {
    this.#table = table;
    this.#isProduced = isProduced;
    this.#columns = columns.filter(table.has);
    const has = (column: string): boolean => this.#columns.includes(column);
    this.#judged = has("answer") && !has("output") && !isProduced ? "answer" : "output";
    this.#besideOutput = new Set(this.#columns.filter((one) => table.fills(one, this.#judged)));
    this.#isJudgedFilled = table.fills(this.#judged);
    refuseMistyped(table, say);
    if (has(this.#judged)) refuseTwoOutputs(table, this.#judged, say);
  }

  /** `output` is given where the outputs are not among the subject's columns, as in a pair. */
  read(row: Row<string>, output?: unknown): RowSubject {
    const cells = new Cells(row, this.#columns);
    const read = this.#subjectOf(cells, output);
    const others = cells.unused();
    if (row.isStray()) {
      throw inputError(
        `It fills only ${listHeaders(Object.keys(others)) || "its number"}, so there is nothing to judge. Remove the row.`,
      );
    }
    for (const [column, field] of cells.used) this.#seen.set(row.headerOf(column) ?? column, field);
    for (const header of Object.keys(others)) this.#unseen.add(header);
    return { ...read, others };
  }

  /** The coverage of the rows read so far. */
  coverage(): Coverage {
    const fields = new Set(this.#seen.values());
    // A whole subject, or its data, may hold any field.
    const isOpen = fields.has("subject") || fields.has("data");
    return {
      name: this.#table.name,
      gives: (field) => isOpen || fields.has(field) || (field === "toolCalls" && this.#hasTurns),
      rulesOut: this.#table.isMapped,
      unseen: [...this.#unseen],
    };
  }

  /** `"Question" as input, output`, for the rows read so far. */
  describeSeen(isWorthSaying = (_header: string, _field: string): boolean => true): string {
    return [...this.#seen]
      .filter(([header, field]) => field !== "" && isWorthSaying(header, field))
      .map(([header, field]) => (header === field ? field : `"${header}" as ${field}`))
      .join(", ");
  }

  describeUnseen(): string {
    const whole = Array.from(this.#unseen, (header) => {
      if (this.#seen.has(header)) return `${header} (in some rows)`;
      const isAssertion = isDirective(header) && /expected/i.test(header);
      return isAssertion ? `${header} (assertions are not run: write them as rules)` : header;
    });
    const partly = this.#table.partlyUsed.map((header) => `the rest of ${header}`);
    return someOf([...whole, ...partly], NAMES_SHOWN);
  }

  #subjectOf(cells: Cells, given: unknown): Omit<RowSubject, "others"> {
    const messages = this.#messagesOf(cells);
    const { output = given, ...about } = this.#outputOf(cells, messages);
    this.#hasTurns ||= messages !== undefined || replyIn(output) !== undefined;
    const files = listIn(cells.filled("files"), isRecord);
    if (output === undefined && !messages && !about.failure) {
      const whole = cells.use("subject", structureOrRefuse(cells, "subject"));
      if (whole !== undefined) return { subject: whole as Subject };
      const [text, data] = [cells.filled("text"), structureOf(cells.filled("data"))];
      if ((text ?? data) !== undefined) {
        const fields = { text: cells.use("text", text), data: cells.use("data", data) };
        return { subject: defined({ ...fields, files: cells.use("files", files) }) as Subject };
      }
    }
    const subject = defined({
      output,
      input: messages && output === undefined ? undefined : this.#inputOf(cells),
      messages: cells.use("messages", messages),
      context: cells.use("context", this.#listOrText(cells.filled("context"), output)),
      reference: this.#referenceOf(cells, output),
      tools: cells.use(
        "tools",
        listIn(cells.filled("tools"), () => true),
      ),
      files: cells.use("files", files),
    });
    return { subject: subject as Subject, ...about };
  }

  #messagesOf(cells: Cells): unknown {
    const written = cells.filled("messages");
    const table = this.#table;
    // A user who maps both input and output has picked one exchange out of the conversation.
    const isReplaced =
      table.isMapped("input") && table.isMapped("output") && !table.isMapped("messages");
    if (written === undefined || isReplaced) return undefined;
    const given = typeof written === "string" ? structureIn(written) : written;
    if (Array.isArray(given) && given.every(isRecord)) return given.length > 0 ? given : undefined;
    const { turns, rest = {} } = readConversation(given) ?? {};
    if (turns && Object.keys(rest).length === 0) return turns;
    const text = String(written);
    if (typeof given === "object" || MEANT_AS_JSON.test(text))
      return structureOrRefuse(cells, "messages");
    // Beside an output, a "conversation" may be its number or its title.
    const isBesideOutput = cells.filled(this.#judged) !== undefined;
    if (isBesideOutput && !opensWithUser(text) && !looksLikeTranscript(text)) return undefined;
    return transcriptIn(text, cells.row.headerOf("messages") ?? "messages");
  }

  #outputOf(
    cells: Cells,
    messages: unknown,
  ): { output?: unknown } & Omit<RowSubject, "subject" | "others"> {
    // One line of JSON may say "answer" where the others say "output".
    const isStandIn =
      cells.written("output") === undefined &&
      !this.#besideOutput.has("answer") &&
      !this.#isProduced;
    const column = isStandIn && !this.#table.isMapped("output") ? "answer" : this.#judged;
    const written = cells.written(column);
    const source = written === undefined ? "result" : column;
    const reply = this.#opened(cells.written(source));
    // Under the name "output", even an error is what the user wants judged.
    const isSaved =
      source === "output" &&
      !this.#table.isMapped(source) &&
      looseName(cells.row.headerOf(source) ?? "") !== source;
    const outcome = outcomeIn(reply) ?? (isSaved ? failedReply(reply) : undefined);
    if (outcome) return { ...cells.use(source, outcome, "output"), isFromBatch: true };
    // A path that picks a reply's words must not hide that the reply failed or was cut off.
    const around = this.#opened(cells.row.around("output"));
    const whole = outcomeIn(around) ?? failedReply(around);
    if (whole && "failure" in whole) return { ...whole, isFromBatch: true };
    const turns = readTurns(messages);
    const lastSpeaker = turns?.findLast(({ role }) => role !== "tool")?.role;
    const isAnswered = lastSpeaker === "assistant";
    // Beside a conversation that has its reply, "answer" is the reference.
    if (column === "answer" && isAnswered && !this.#table.isMapped(column)) return {};
    if (!isBlank(written)) {
      const output = cells.use(column, this.replyIn(written), "output");
      return { output, isFromBatch: whole && true };
    }

    const failure = cells.use("error", failureIn(cells.filled("error")), "");
    if (failure) return { failure, isFromBatch: written === undefined };
    // An empty output is judged, unless the row is a whole subject without it.
    const hasOtherShape = ["subject", "text", "data", ...(isAnswered ? ["messages"] : [])].some(
      (other) => cells.filled(other) !== undefined && !this.#besideOutput.has(other),
    );
    if (hasOtherShape) return {};
    const isDue =
      this.#besideOutput.has("messages") ||
      (this.#columns.includes(this.#judged) && !this.#isJudgedFilled);
    const isOnlyAsked = turns?.every(({ role }) => role === "user" || role === "system");
    const isUnanswered = written === undefined && messages !== undefined && (isDue || isOnlyAsked);
    return { output: cells.use(column, written, "output"), isUnanswered };
  }

  /** An output is judged as it is written, unless it is a conversation that was saved as text. */
  replyIn(written: unknown): unknown {
    const value = this.#opened(written);
    return value !== written && replyIn(value) ? value : written;
  }

  #inputOf(cells: Cells): unknown {
    const written = cells.use("input", cells.filled("input"));
    const opened = this.#opened(written);
    const input = opened !== written && readTurns(opened) ? opened : written;
    const isRuledOut = this.#table.isMapped("input") && !this.#table.isMapped("instruction");
    const instruction = isRuledOut ? undefined : cells.filled("instruction");
    cells.use("instruction", instruction, "input");
    if (instruction === undefined || input === undefined) return input ?? instruction;
    if (typeof instruction !== "string" || typeof input !== "string") return { instruction, input };
    // A prompt is often the instruction set in a template.
    return input.includes(instruction) ? input : `${instruction}\n\n${input}`;
  }

  #referenceOf(cells: Cells, output: unknown): unknown {
    const table = this.#table;
    const isAnswerFree = !cells.used.has("answer");
    const isAnswer =
      isAnswerFree && !table.isMapped("reference") && cells.filled("reference") === undefined;
    const column = isAnswer ? "answer" : "reference";
    const written = cells.use(column, cells.filled(column), "reference");
    const header = cells.row.headerOf(column) ?? "";
    const isGuessed = !table.isMapped("reference") && looseName(header) !== "reference";
    if (isGuessed && typeof written === "string" && ASSERTION.test(written)) {
      throw inputError(
        `"${header}" holds an assertion, which is no reference. Write it as a rule in the rubric, or if it is an answer, name the column "reference".`,
      );
    }
    return this.#listOrText(written, output);
  }

  /** Reads a list in a cell as a list, or a rule would search its commas and quotes as text. */
  #listOrText(written: unknown, output: unknown): unknown {
    const value = this.#opened(written);
    // An output stays text, so a cell written like it must too, or the two would never be equal.
    const isLikeOutput = typeof output === "string" && structureIn(output) !== undefined;
    if (
      value === written ||
      (isLikeOutput && String(output).trim()[0] === String(written).trim()[0])
    ) {
      return written;
    }
    // A rule's path can enter JSON text, but not a Python literal, so only the latter is parsed.
    if (!Array.isArray(value)) return structureOf(written) === written ? value : written;
    const isFigure = typeof output === "string" && numberFrom(output) !== undefined;
    return value.map((item) => (isFigure && typeof item === "number" ? String(item) : item));
  }

  /** What a cell of CSV or of a workbook spells. In JSON, text is known to be text. */
  #opened(written: unknown): unknown {
    if (this.#table.isTyped || typeof written !== "string") return written;
    return structureIn(written) ?? written;
  }
}

/** The cell's list, if every item `fits`. A column of the same name may hold anything else. */
function listIn(cell: unknown, fits: (item: unknown) => boolean): unknown[] | undefined {
  const list = typeof cell === "string" ? structureIn(cell) : cell;
  return Array.isArray(list) && list.length > 0 && list.every(fits) ? list : undefined;
}

function transcriptIn(text: string, header: string): Said[] {
  try {
    return readTranscript(text);
  } catch (error) {
    if (!(error instanceof AssayError)) throw error;
    // A row's refusal is listed without a hint, so the advice goes into its message.
    const { message, hint } = error.details;
    throw inputError(
      `In "${header}": ${message} ${hint} For plain text, use a column named output.`,
    );
  }
}

function structureOrRefuse(cells: Cells, column: string): unknown {
  const cell = cells.filled(column);
  const value = typeof cell === "string" ? structureIn(cell) : cell;
  if (value !== undefined || cell === undefined) return value;
  const header = cells.row.headerOf(column) ?? column;
  throw inputError(
    `"${header}" is not valid JSON. Check its quotes, commas and braces. For plain text, use a column named output.`,
  );
}
