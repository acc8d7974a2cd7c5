import criterion from "../../prompts/criterion.mustache";
import frame from "../../prompts/frame.mustache";
import assistant from "../../prompts/judges/assistant.mustache";
import codeAuthor from "../../prompts/judges/code-author.mustache";
import dataAnalyst from "../../prompts/judges/data-analyst.mustache";
import databaseResearch from "../../prompts/judges/database-research.mustache";
import judge from "../../prompts/judges/default.mustache";
import duplicateResolver from "../../prompts/judges/duplicate-resolver.mustache";
import fileResearch from "../../prompts/judges/file-research.mustache";
import infographic from "../../prompts/judges/infographic.mustache";
import knowledgeBaseResearch from "../../prompts/judges/knowledge-base-research.mustache";
import reportWriter from "../../prompts/judges/report-writer.mustache";
import researchLead from "../../prompts/judges/research-lead.mustache";
import schemaDesigner from "../../prompts/judges/schema-designer.mustache";
import skillAuthor from "../../prompts/judges/skill-author.mustache";
import sqlAuthor from "../../prompts/judges/sql-author.mustache";
import toolAuthor from "../../prompts/judges/tool-author.mustache";
import webResearch from "../../prompts/judges/web-research.mustache";
import type { Prompt } from "../evaluators/contract.ts";

interface ShippedJudge {
  name: string;
  template: string;
  /** The key of the rubric that the agent of the same name is linked to. */
  rubric: string;
}

/** Every shipped judge but the default, which suits any rubric and has no agent. */
export const SHIPPED_JUDGES: ShippedJudge[] = [
  { name: "research-lead", template: researchLead, rubric: "research-answer" },
  { name: "database-research", template: databaseResearch, rubric: "research-answer" },
  { name: "web-research", template: webResearch, rubric: "research-answer" },
  { name: "file-research", template: fileResearch, rubric: "research-answer" },
  { name: "knowledge-base-research", template: knowledgeBaseResearch, rubric: "research-answer" },
  { name: "report-writer", template: reportWriter, rubric: "research-answer" },
  { name: "assistant", template: assistant, rubric: "assistant-reply" },
  { name: "data-analyst", template: dataAnalyst, rubric: "query-answer" },
  { name: "sql-author", template: sqlAuthor, rubric: "query-answer" },
  { name: "tool-author", template: toolAuthor, rubric: "catalog-contract" },
  { name: "skill-author", template: skillAuthor, rubric: "catalog-contract" },
  { name: "code-author", template: codeAuthor, rubric: "generated-code" },
  { name: "schema-designer", template: schemaDesigner, rubric: "schema-proposal" },
  { name: "duplicate-resolver", template: duplicateResolver, rubric: "duplicate-decision" },
  { name: "infographic", template: infographic, rubric: "picture-from-the-data" },
];

export const SHIPPED_PROMPTS: Pick<Prompt, "name" | "kind" | "template">[] = [
  { name: "default", kind: "frame", template: frame },
  { name: "default", kind: "criterion", template: criterion },
  { name: "default", kind: "judge", template: judge },
  ...SHIPPED_JUDGES.map(({ name, template }) => ({ name, kind: "judge" as const, template })),
];
