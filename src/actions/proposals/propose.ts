import type { Proposal, ProposalRequest } from "../../api/proposals.ts";
import { AssayError, JudgeFailure } from "../../core/errors.ts";
import { defined } from "../../core/values.ts";
import type { Context } from "../../engine/context.ts";
import type { Rubric } from "../../rubric/schema.ts";
import { renderContent } from "../../subject/message.ts";
import { shapeInline } from "../../subject/shape.ts";
import { chatModels, openWriter, type Writer } from "../writer.ts";
import {
  findModes,
  instructions,
  type Mode,
  notesOn,
  placeNotes,
  type Read,
} from "./failure-modes.ts";

const [NOT_MET, MET] = ["Not met", "Met"];

function rubricOf(name: string, modes: Mode[]): Rubric {
  const levels = [NOT_MET, MET].map((label, value) => ({ label, value }));
  return {
    name,
    instructions: instructions(),
    // One fault was enough for a person to mark an output bad.
    passThreshold: 1,
    notApplicablePolicy: "NotAllowed",
    scales: { met: { type: "levels", levels } },
    criteria: modes.map(({ key, criterion, met, notMet }) => ({
      key,
      name: criterion,
      scale: "met",
      anchors: defined({ [NOT_MET]: notMet, [MET]: met }) as Record<string, string>,
    })),
  };
}

async function group(writer: Writer, read: Read[]): Promise<{ mode: Mode; outputs: number[] }[]> {
  const modes = await findModes(writer, read);
  const placed =
    modes.length > 0 ? await placeNotes(writer, modes, notesOn(read, "bad")) : undefined;
  const groups = modes
    .map((mode) => ({
      mode,
      outputs: read.flatMap(({ mark, note }, at) =>
        mark === "bad" && placed?.get(note)?.includes(mode) ? at : [],
      ),
    }))
    .filter(({ outputs }) => outputs.length > 0);
  if (groups.length > 0) return groups.sort((a, b) => b.outputs.length - a.outputs.length);
  throw new JudgeFailure("bad_reply", "The model named no failure mode that fits the notes.");
}

/** Stores nothing: the rubric is for a person to edit and save. */
export async function proposeRubric(ctx: Context, request: ProposalRequest): Promise<Proposal> {
  const read = request.outputs.map(({ subject, mark, note = "" }) => ({
    text: renderContent(shapeInline(subject)),
    mark,
    note: note.replace(/\s+/g, " ").trim(),
  }));
  if (notesOn(read, "bad").length === 0) {
    throw new AssayError(400, {
      code: "no_notes",
      message: "No output is marked bad with a note, so there is nothing to group.",
      hint: "On each bad output, say in a few words what is wrong with it.",
    });
  }
  const writer = openWriter(ctx, await chatModels(ctx, request.model));
  const groups = await group(writer, read).catch((error: unknown) => {
    if (!(error instanceof JudgeFailure)) throw error;
    throw new AssayError(424, {
      code: "no_proposal",
      message: `No rubric was proposed. ${error.message}`,
      hint: "Try again, or choose another model.",
    });
  });
  const grouped = new Set(groups.flatMap(({ outputs }) => outputs));
  const bad = read.flatMap(({ mark }, at) => (mark === "bad" ? at : []));
  return {
    marked: { good: read.filter(({ mark }) => mark === "good").length, bad: bad.length },
    failureModes: groups.map(({ mode, outputs }) => ({
      name: mode.fault,
      criterion: mode.key,
      count: outputs.length,
      outputs,
    })),
    ungrouped: bad.filter((at) => !grouped.has(at)),
    rubric: rubricOf(
      request.name,
      groups.map(({ mode }) => mode),
    ),
    ...writer.spent(),
  };
}
