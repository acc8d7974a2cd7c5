import { sha256 } from "../core/hash.ts";
import type { Http } from "../http/route.ts";
import base from "./assets/base.css";
import charts from "./assets/charts.css";
import components from "./assets/components.css";
import editor from "./assets/editor.ui.js";
import forms from "./assets/forms.css";
import icon from "./assets/icon.svg";
import judging from "./assets/judging.css";
import layout from "./assets/layout.css";
import markingStyles from "./assets/marking.css";
import marking from "./assets/marking.ui.js";
import pages from "./assets/pages.ui.js";
import review from "./assets/review.ui.js";
import uploads from "./assets/uploads.ui.js";
import waiting from "./assets/waiting.ui.js";

export type ScriptName = "editor.js" | "marking.js" | "review.js" | "uploads.js";

const SCRIPT = "text/javascript";
const ASSETS = new Map([
  [
    "assay.css",
    ["text/css", [base, layout, components, forms, charts, judging, markingStyles].join("\n")],
  ],
  ["icon.svg", ["image/svg+xml", icon]],
  ["pages.js", [SCRIPT, [waiting, pages].join("\n")]],
  ["editor.js", [SCRIPT, editor]],
  ["marking.js", [SCRIPT, marking]],
  ["review.js", [SCRIPT, review]],
  ["uploads.js", [SCRIPT, uploads]],
] as const);

let version: string | undefined;

/** Changes whenever an asset does, so that browsers can keep each for good. */
export async function assetsVersion(): Promise<string> {
  version ??= (await sha256(JSON.stringify([...ASSETS]))).slice(0, 12);
  return version;
}

export async function serveAsset(http: Http): Promise<Response> {
  const asset = ASSETS.get(http.req.param("name") as ScriptName);
  if (!asset) return http.notFound();
  const isCurrent = http.req.query("v") === (await assetsVersion());
  return http.body(asset[1], 200, {
    "Content-Type": `${asset[0]}; charset=utf-8`,
    "Cache-Control": isCurrent ? "public, max-age=31536000, immutable" : "no-cache",
  });
}
