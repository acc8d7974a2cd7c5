export interface ShippedJudge {
  name: string;
  template: string;
  /** The key of the rubric that the agent of the same name is linked to. */
  rubric: string;
}

/** Every shipped judge but the default, which suits any rubric and has no agent. */
export const SHIPPED_JUDGES: ShippedJudge[] = [];
