import { base64Encode } from "@bufbuild/protobuf/wire";
import { Webhook } from "standardwebhooks";
import { sha256, toHex } from "../../core/hash.ts";
import { textAt } from "../json.ts";
import type { Delivery, Identity, Verification } from "./contract.ts";

export const MINUTE_MS = 60_000;

/** Compares digests, so the time taken says nothing about how much of a guess was right. */
async function isAmong(expected: string[], offered: (string | null)[]): Promise<boolean> {
  const wanted = await Promise.all(expected.map(sha256));
  const given = await Promise.all(offered.filter((text) => text !== null).map(sha256));
  return given.some((digest) => wanted.includes(digest));
}

interface Signed {
  parts: (string | Uint8Array)[];
  /** In hex or base64. */
  signature: string | null;
  time?: { sentAt: number; windowMs: number };
}

export async function verifyHmac(secret: string, signed: Signed): Promise<Verification> {
  const algorithm = { name: "HMAC", hash: "SHA-256" };
  const bytes = new TextEncoder().encode(secret);
  const key = await crypto.subtle.importKey("raw", bytes, algorithm, false, ["sign"]);
  const message = await new Blob(signed.parts).arrayBuffer();
  const mac = new Uint8Array(await crypto.subtle.sign("HMAC", key, message));
  const spellings = [toHex(mac), toHex(mac).toUpperCase(), base64Encode(mac)];
  if (!(await isAmong(spellings, [signed.signature]))) return "invalid";
  const { time } = signed;
  return !time || Math.abs(Date.now() - time.sentAt) <= time.windowMs ? "valid" : "stale";
}

/** For senders that do not sign: the secret itself, in a header or the query. */
export async function verifyToken(delivery: Delivery, secret: string): Promise<Verification> {
  const offered = [
    delivery.headers.get("authorization")?.replace(/^bearer\s+/i, "") ?? null,
    delivery.headers.get("x-assay-secret"),
    delivery.headers.get("x-vapi-secret"),
    delivery.url.searchParams.get("secret"),
  ];
  return (await isAmong([secret], offered)) ? "valid" : "invalid";
}

/** One value of a header such as `t=1790000000,v0=ab12`. */
export function headerPart(delivery: Delivery, header: string, name: string): string {
  const parts = (delivery.headers.get(header) ?? "").split(",").map((part) => part.trim());
  return parts.find((part) => part.startsWith(`${name}=`))?.slice(name.length + 1) ?? "";
}

/** The id, type and subject of a Standard Webhooks event. */
export function identifyStandard(payload: unknown, headers: Headers): Identity {
  return {
    id: standardHeader(headers, "id"),
    type: textAt(payload, "type"),
    subjectId: textAt(payload, "data.id"),
  };
}

export function standardHeader(headers: Headers, name: string): string | undefined {
  return headers.get(`webhook-${name}`) || headers.get(`svix-${name}`) || undefined;
}

export async function verifyStandard(delivery: Delivery, secret: string): Promise<Verification> {
  const headers = Object.fromEntries(
    ["id", "timestamp", "signature"].map((name) => [
      `webhook-${name}`,
      standardHeader(delivery.headers, name) ?? "",
    ]),
  );
  try {
    new Webhook(secret).verify(delivery.body, headers, { jsonParse: false });
    return "valid";
  } catch (error) {
    return /timestamp too/.test((error as Error).message) ? "stale" : "invalid";
  }
}

export function checkStandardSecret(secret: string): string | undefined {
  try {
    new Webhook(secret);
    return undefined;
  } catch {
    return 'A Standard Webhooks secret is "whsec_" followed by base64. The pages and the command line make one if you give none.';
  }
}
