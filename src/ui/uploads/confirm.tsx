// Nothing is done with a file unless the preview on the page was of that very file and those choices.
import type { FC, PropsWithChildren } from "hono/jsx";
import { hashOf } from "../../core/hash.ts";
import { Submit } from "../components/fields.tsx";
import { Notice } from "../components/notices.tsx";
import type { Form } from "../page.tsx";
import type { Upload } from "./read.ts";

/** Stands for the file, how it was read, and the form's `other` choices. */
export function sealOf(
  { digest, name, encoding, sheet, mapping }: Upload,
  other: unknown,
): Promise<string> {
  return hashOf([digest, name, encoding, sheet.read, mapping, other]);
}

export function wasShown(form: Form, seal: string): boolean {
  return form.text("shown") === seal;
}

/** `isAgain` says that it was pressed on a preview of something else. */
export const Confirm: FC<PropsWithChildren<{ seal: string; isAgain: boolean }>> = ({
  seal,
  isAgain,
  children,
}) => (
  <>
    {isAgain && (
      <Notice tone="warn" title="Nothing was done yet.">
        Something changed after the last preview. Check this one, then confirm again.
      </Notice>
    )}
    <div class="row">
      <input type="hidden" name="shown" value={seal} />
      <Submit>{children}</Submit>
    </div>
  </>
);
