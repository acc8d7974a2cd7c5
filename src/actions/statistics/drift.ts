// The daily job finds drift too, so the work is one layer down.
export { findDrift } from "../../engine/drift.ts";
