import { Option } from "commander";
import { PromptKind } from "../../../api/prompts.ts";
import { route } from "../../../client/http.ts";
import { choice } from "../../options.ts";

export function kindOption(): Option {
  return new Option("--kind <kind>", "judge, frame or criterion").argParser(
    choice(PromptKind.options),
  );
}

export function promptPath(kind: string, ref: string): string {
  return route`/v1/prompts/${kind}/${ref}`;
}
