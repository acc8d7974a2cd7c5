// What the build puts in place of zod and of rubric/validate-rule.ts in the small `defineRubric`.
import type * as rules from "../../rubric/validate-rule.ts";

function toDotPath(path: readonly (string | number)[]): string {
  const steps = path.map((step) =>
    typeof step === "number" || /[^\w$]/.test(step) ? `[${JSON.stringify(step)}]` : `.${step}`,
  );
  return steps.join("").replace(/^\./, "");
}

export const z = { core: { toDotPath } };

// Checking a rule takes RE2, a JSON Schema validator and the readers of conversations.
const leaveToServer = (): void => {};
export const checkPath: typeof rules.checkPath = leaveToServer;
export const checkRule: typeof rules.checkRule = leaveToServer;
export const checkRuleDirection: typeof rules.checkRuleDirection = leaveToServer;
