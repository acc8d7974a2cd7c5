import {
  finishImport,
  importPart,
  readExport,
  startExport,
  startImport,
} from "../../actions/transfer.ts";
import {
  ExportHeader,
  ExportPage,
  ExportPageRequest,
  ExportPart,
  ExportStart,
  ImportEnd,
  ImportProgress,
} from "../../api/transfer.ts";
import { route } from "../route.ts";

export const transferRoutes = [
  route.post("/v1/exports", {
    summary: "Begin an export of the whole installation",
    scopes: ["admin"],
    reply: ExportStart,
    handle: ({ ctx }) => startExport(ctx),
  }),
  route.post("/v1/exports/next", {
    summary: "Read the next part of an export",
    scopes: ["admin"],
    body: ExportPageRequest,
    reply: ExportPage,
    handle: ({ ctx, body }) => readExport(ctx, body.cursor),
  }),
  route.put("/v1/imports/{id}", {
    summary: "Begin or resume the import of the file with this checksum",
    scopes: ["admin"],
    body: ExportHeader,
    reply: ImportProgress,
    handle: ({ ctx, params, body }) => startImport(ctx, params.id, body),
  }),
  route.put("/v1/imports/{id}/parts/{index}", {
    summary: "Store the next part of an import, counted from 0",
    scopes: ["admin"],
    body: ExportPart,
    reply: ImportProgress,
    handle: ({ ctx, params, body }) => importPart(ctx, params.id, Number(params.index), body),
  }),
  route.put("/v1/imports/{id}/end", {
    summary: "Finish an import, and open the installation for use",
    scopes: ["admin"],
    body: ImportEnd,
    reply: ImportProgress,
    handle: ({ ctx, params, body }) => finishImport(ctx, params.id, body),
  }),
];
