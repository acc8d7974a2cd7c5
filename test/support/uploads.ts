// Posts files to the pages as their script does, from inside workerd.
import { ADMIN_KEY, api } from "./worker.ts";

const origin = "http://assay.test";
const ENTITIES = { amp: "&", lt: "<", gt: ">", quot: '"', "#39": "'" };

const wordsOf = (html) =>
  html
    .replace(/<[^>]*>/g, " ")
    .replace(/&(\w+|#39);/g, (_, name) => ENTITIES[name])
    .replace(/\s+/g, " ");

/** A browser that is signed in with the key. */
export async function signedIn(key = ADMIN_KEY) {
  const reply = await api("POST", "/sign-in", `key=${key}`, { key: null, headers: { origin } });
  const cookie = reply.headers.get("Set-Cookie").split(";")[0];

  /** `file` is `[name, content]`, and a list among the fields is sent once for each item. */
  async function post(path, { file: [name, content], ...fields }, env?) {
    const form = new FormData();
    form.set("file", new File([content], name));
    for (const [field, value] of Object.entries(fields)) {
      for (const one of [value].flat()) form.append(field, one);
    }
    const encoded = new Response(form);
    const type = encoded.headers.get("Content-Type");
    const headers = { cookie, origin, "Assay-Script": "1", "Content-Type": type };
    const answer = await api("POST", path, await encoded.bytes(), { key: null, headers, env });
    return {
      status: answer.status,
      html: answer.body,
      text: wordsOf(answer.body),
      shown: /name="shown" value="(\w+)"/.exec(answer.body)?.[1],
      location: answer.headers.get("Location"),
    };
  }

  return {
    post,
    get: (path, env?) => api("GET", path, undefined, { key: null, headers: { cookie }, env }),
    /** Previews, then confirms what was shown. */
    async confirm(path, fields, env?) {
      const { shown, text } = await post(`${path}/preview`, fields);
      if (!shown) throw new Error(`There is nothing to confirm: ${text}`);
      return post(path, { visit: crypto.randomUUID(), ...fields, shown }, env);
    },
  };
}
