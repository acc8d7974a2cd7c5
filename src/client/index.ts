export { AssayClient } from "./client.ts";
export * from "./errors.ts";
export { type ClientOptions, type Page, type Query, type RequestOptions, route } from "./http.ts";
