/** Open models write their reasoning first, between tags of their own. */
const OPENING = /^\s*(?:<(think|thinking|thought|reasoning|seed:think)>|\[THINK\]|◁think▷)/i;
/** Some chat templates put the opening tag in the prompt, so the reply has only the closing one. */
const LONE_CLOSING = /<\/think>$/m;

function closingOf([opening, name]: RegExpExecArray): RegExp {
  if (name) return new RegExp(`</${name}>`, "i");
  return opening.includes("[") ? /\[\/THINK\]/i : /◁\/think▷/;
}

/** Splits a model's text into its thoughts and what it said. Only leading tags mark thoughts. */
export function splitThinking(text: string): { thoughts: string[]; said: string } {
  const thoughts: string[] = [];
  let said = text;
  const take = (from: number, closing: RegExp): void => {
    const rest = said.slice(from);
    const end = closing.exec(rest);
    thoughts.push(rest.slice(0, end?.index).trim());
    said = end ? rest.slice(end.index + end[0].length).trimStart() : "";
  };
  if (!text.includes("<think>") && LONE_CLOSING.test(text)) take(0, LONE_CLOSING);
  for (let opening = OPENING.exec(said); opening; opening = OPENING.exec(said)) {
    take(opening[0].length, closingOf(opening));
  }
  return { thoughts, said };
}
