import { base64Decode, base64Encode } from "@bufbuild/protobuf/wire";
import { AssayError } from "../core/errors.ts";
import { adviceForKey } from "../core/set-up-advice.ts";

const NONCE_BYTES = 12;

export interface Credentials {
  secret?: string;
  /** Still valid while a rotation is under way. */
  previousSecret?: string;
  apiKey?: string;
}

async function aesKey(encryptionKey: string | undefined): Promise<CryptoKey> {
  if (!encryptionKey) {
    throw new AssayError(503, {
      code: "encryption_key_missing",
      message: "The secrets of sources and sinks need ASSAY_ENCRYPTION_KEY, which is not set.",
      hint: adviceForKey("ASSAY_ENCRYPTION_KEY"),
    });
  }
  const bytes = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(encryptionKey));
  return crypto.subtle.importKey("raw", bytes, "AES-GCM", false, ["encrypt", "decrypt"]);
}

export async function seal(
  secrets: Credentials,
  encryptionKey: string | undefined,
): Promise<string> {
  const iv = crypto.getRandomValues(new Uint8Array(NONCE_BYTES));
  const plain = new TextEncoder().encode(JSON.stringify(secrets));
  const sealed = await crypto.subtle.encrypt(
    { name: "AES-GCM", iv },
    await aesKey(encryptionKey),
    plain,
  );
  return base64Encode(new Uint8Array([...iv, ...new Uint8Array(sealed)]));
}

export async function unseal(
  sealed: string,
  encryptionKey: string | undefined,
): Promise<Credentials> {
  const key = await aesKey(encryptionKey);
  const bytes = base64Decode(sealed);
  const iv = bytes.slice(0, NONCE_BYTES);
  const plain = await crypto.subtle
    .decrypt({ name: "AES-GCM", iv }, key, bytes.slice(NONCE_BYTES))
    .catch(() => {
      throw new AssayError(503, {
        code: "secret_unreadable",
        message: "This secret was stored under another ASSAY_ENCRYPTION_KEY.",
        hint: "Restore that key, or set the secret again: assay sources|sinks update NAME --secret … (for Slack, --url …)",
      });
    });
  return JSON.parse(new TextDecoder().decode(plain));
}
