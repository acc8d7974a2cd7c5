import criterion from "../../prompts/criterion.mustache";
import frame from "../../prompts/frame.mustache";
import judge from "../../prompts/judges/default.mustache";
import type { Prompt } from "../evaluators/contract.ts";
import { SHIPPED_JUDGES } from "./judges.ts";

export const SHIPPED_PROMPTS: Pick<Prompt, "name" | "kind" | "template">[] = [
  { name: "default", kind: "frame", template: frame },
  { name: "default", kind: "criterion", template: criterion },
  { name: "default", kind: "judge", template: judge },
  ...SHIPPED_JUDGES.map(({ name, template }) => ({ name, kind: "judge" as const, template })),
];
