import { bodyLimit } from "hono/body-limit";
import { AssayError, inputError } from "../../core/errors.ts";
import type { Http } from "../../http/route.ts";
import { PAST_LIMITS, TOO_LARGE, UPLOAD_BYTES } from "./limits.ts";

/** Room for the form's other fields. */
const FIELDS_BYTES = 2 ** 18;

export function refuseSize(): never {
  throw new AssayError(413, { code: "request_too_large", message: TOO_LARGE, hint: PAST_LIMITS });
}

const limitUpload = bodyLimit({ maxSize: UPLOAD_BYTES + FIELDS_BYTES, onError: refuseSize });

export function isUpload(http: Http): boolean {
  return /^multipart\/form-data/i.test(http.req.header("Content-Type") ?? "");
}

/** A body that says that it is too large is refused unread. */
export async function readMultipart(http: Http): Promise<FormData> {
  let fields = new FormData();
  await limitUpload(http, async () => {
    fields = await http.req.raw.formData().catch(() => {
      throw inputError("The upload did not arrive whole.", "Send it again.");
    });
  });
  return fields;
}
