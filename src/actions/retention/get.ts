export { readRetention as getRetention } from "../../engine/erasure/retention.ts";
