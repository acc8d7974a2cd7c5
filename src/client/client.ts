import { HttpClient } from "./http.ts";

export class AssayClient extends HttpClient {}
