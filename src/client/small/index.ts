// The package's entry everywhere but on Node, where a bundle's size matters.
export * from "../index.ts";
export { defineRubric } from "./define-rubric.ts";
