import { isRecord, looseName } from "../../core/values.ts";
import { type Fields, first } from "./parts.ts";

const REASONS = ["finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason"];
const CUT_OFF = /^(length|modellength|max(output)?tokens|modelcontextwindowexceeded|incomplete)$/;
const FILTERED =
  /^(contentfilter|safety|recitation|blocklist|prohibitedcontent|spii|guardrail|refusal|blocked)/;
const BROKEN =
  /^(error|failed|abort|cancell?ed|malformedfunctioncall|pauseturn|inprogress|queued)$/;

const HOLDERS = ["response_metadata", "kwargs", "messages"];

function ownEnding(reply: Fields): unknown {
  const { incomplete_details: details, response_metadata: noted } = reply;
  const feedback = first(reply, ["promptFeedback", "prompt_feedback"]);
  if (isRecord(feedback) && first(feedback, ["blockReason", "block_reason"])) return "blocked";
  if (reply.object === "response") return (isRecord(details) && details.reason) || reply.status;
  if (isRecord(noted) && noted.status === "incomplete") return noted.status;
  return first(reply, REASONS) ?? (reply.done === true ? "stop" : undefined);
}

/** Why a model stopped, as its provider's reply or its last message says. */
export function endingOf(reply: unknown): string | undefined {
  if (Array.isArray(reply)) return endingOf(reply.at(-1));
  if (!isRecord(reply)) return undefined;
  const reason = ownEnding(reply);
  if (typeof reason === "string" && reason !== "") return reason;
  const [alternative] = [reply.choices ?? reply.candidates ?? []].flat();
  const stored = reply.type === "ai" ? reply.data : undefined;
  return endingOf(alternative ?? stored ?? first(reply, HOLDERS));
}

/** Why a reply is incomplete, in words that follow "The reply". Undefined if it is whole. */
export function whyUnfinished(ending: string | undefined): string | undefined {
  const name = looseName(ending ?? "");
  if (CUT_OFF.test(name)) return "was cut off at its token limit";
  if (FILTERED.test(name)) return "was stopped by a content filter";
  return BROKEN.test(name) ? "was broken off" : undefined;
}
