export { readErasure as getErasure } from "../../store/erasure/erasures.ts";
