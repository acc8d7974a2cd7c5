import { registerEvaluator } from "../../src/evaluators/registry.ts";
import { registerProvider } from "../../src/subject/providers.ts";
import { supportTicket } from "./support-ticket.ts";
import { wordOverlap } from "./word-overlap.ts";

registerEvaluator(wordOverlap);
registerProvider(supportTicket);
