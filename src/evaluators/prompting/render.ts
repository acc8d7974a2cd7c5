import Mustache from "mustache";
import { JudgeFailure } from "../../core/errors.ts";
import { LIMITS } from "../../core/limits.ts";
import { byteLength } from "../../core/values.ts";

/** A cap on steps, since nested sections multiply the work even when they write nothing. */
const MOST_STEPS = 1_000_000;

/** Renders templates without HTML escaping, within one budget of steps and bytes for them all. */
export class Renderer extends Mustache.Writer {
  private steps = 0;
  private bytes = 0;

  text(template: string, view: object): string {
    return this.render(template, view).trim();
  }

  override renderTokens(...call: Parameters<Mustache.Writer["renderTokens"]>): string {
    this.steps += call[0].length + 1;
    if (this.steps > MOST_STEPS) throw tooLarge(`takes more than ${MOST_STEPS} steps to render`);
    return super.renderTokens(...call);
  }

  override rawValue(token: string[]): string {
    return this.counted(super.rawValue(token));
  }

  override unescapedValue(token: string[], context: Mustache.Context): string {
    return this.counted(String(super.unescapedValue(token, context) ?? ""));
  }

  override escapedValue(token: string[], context: Mustache.Context): string {
    return this.unescapedValue(token, context);
  }

  private counted(text: string): string {
    this.bytes += byteLength(text);
    if (this.bytes > LIMITS.renderedPromptBytes) {
      throw tooLarge(`is over the limit of ${LIMITS.renderedPromptBytes} bytes`);
    }
    return text;
  }
}

export function render(template: string, view: object): string {
  return new Renderer().text(template, view);
}

function tooLarge(cause: string): JudgeFailure {
  return new JudgeFailure(
    "prompt_too_large",
    `The prompt ${cause}. Look for sections nested in one another in its templates.`,
  );
}
