export { readRetention as getRetention } from "../../store/erasure/erasures.ts";
