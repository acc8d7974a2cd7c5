import type { Child, FC } from "hono/jsx";
import { routes } from "../../http/routes/index.ts";
import { Code } from "../components/facts.tsx";
import { ButtonLink } from "../components/fields.tsx";
import { Card, Heading } from "../components/layout.tsx";
import { Prose } from "../components/notices.tsx";
import { asText, words } from "../format.ts";
import { page } from "../page.tsx";

interface Payload {
  description?: string;
  content?: Record<string, { schema: Shape }>;
}

interface Operation {
  summary: string;
  tags: string[];
  security: { key: string[] }[];
  parameters?: { name: string; in: string; required?: boolean; schema: Shape }[];
  requestBody?: Payload;
  responses: Record<string, Payload>;
}

interface Description {
  info: { version: string };
  paths: Record<string, Record<string, Operation>>;
  components: { schemas: Record<string, Shape> };
}

const Body: FC<{ title: string; of?: Payload }> = ({ title, of }) => {
  const [media] = Object.values(of?.content ?? {});
  if (!media) return null;
  return (
    <div>
      <h3 class="label">
        <Prose text={title} />
      </h3>
      <ShapeView shape={media.schema} />
    </div>
  );
};

function parametersIn(place: string, { parameters = [] }: Operation): Payload {
  const found = parameters.filter((parameter) => parameter.in === place);
  const schema = {
    properties: Object.fromEntries(found.map((one) => [one.name, one.schema])),
    required: found.filter((one) => one.required).map(({ name }) => name),
  };
  return found.length > 0 ? { content: { [place]: { schema } } } : {};
}

const Entry: FC<{ method: string; path: string; operation: Operation }> = ({
  method,
  path,
  operation,
}) => {
  const scopes = operation.security.flatMap(({ key }) => key);
  const { default: _error, ...replies } = operation.responses;
  return (
    <details class="operation">
      <summary>
        <span class={`method ${method}`}>{method.toUpperCase()}</span>
        <span class="mono">{path}</span>
        <span class="muted">
          <Prose text={operation.summary} />
        </span>
      </summary>
      <div class="stack tight">
        <p>{scopes.length > 0 ? `Scope: ${scopes.join(" or ")}` : "Needs no key."}</p>
        <Body title="Query" of={parametersIn("query", operation)} />
        <Body title="Headers" of={parametersIn("header", operation)} />
        <Body title="Body" of={operation.requestBody} />
        {Object.entries(replies).map(([status, reply]) => {
          const note = reply.description === operation.summary ? "" : `: ${reply.description}`;
          return <Body title={`Reply ${status}${note}`} of={reply} />;
        })}
      </div>
    </details>
  );
};

const byName = ([a]: [string, unknown], [b]: [string, unknown]): number => a.localeCompare(b);
const groupName = (tag: string): string => (tag === "mcp" ? "MCP" : words(tag));

const example = (origin: string): string => `curl ${origin}/v1/evaluations \\
  -H "Authorization: Bearer $ASSAY_API_KEY" \\
  -d '{"rubric": "builtin:answer-quality", "subject": {"input": "2 + 2?", "output": "4"}}'`;

export const referencePage = page.get("/docs", "public", async ({ url }) => {
  const { describeApi } = await import("../../http/openapi.ts");
  const { info, paths, components } = describeApi(routes) as unknown as Description;
  const entries = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ method, path, operation })),
  );
  const groups = [...Map.groupBy(entries, ({ operation }) => operation.tags[0] ?? "")].sort(byName);
  const shapes = Object.entries(components.schemas).sort(byName);
  const body = (
    <>
      <Heading title="API reference" lead={`Assay ${info.version}`}>
        <ButtonLink to="/openapi.json">OpenAPI</ButtonLink>
      </Heading>
      <div class="reference">
        <nav class="pinned" aria-label="Routes">
          {groups.map(([tag]) => (
            <a href={`#${tag}`}>{groupName(tag)}</a>
          ))}
          <a href="#shapes">Shapes</a>
        </nav>
        <div class="stack">
          <Card>
            <p>
              Send a key as <code>Authorization: Bearer KEY</code>. The admin scope is admitted
              everywhere. Scores run from 0 to 1, times are ISO 8601 in UTC, and every refusal is an{" "}
              <a href={`#${shapeAnchor("Error")}`}>Error</a>.
            </p>
            <Code value={example(url.origin)} />
          </Card>
          {groups.map(([tag, group]) => (
            <Card title={<span id={tag}>{groupName(tag)}</span>}>
              <div>
                {group.map((entry) => (
                  <Entry {...entry} />
                ))}
              </div>
            </Card>
          ))}
          <Card title={<span id="shapes">Shapes</span>}>
            <div>
              {shapes.map(([name, shape]) => (
                <details class="operation">
                  <summary class="mono">{name}</summary>
                  <div id={shapeAnchor(name)}>
                    <ShapeView shape={shape} />
                  </div>
                </details>
              ))}
            </div>
          </Card>
        </div>
      </div>
    </>
  );
  return { title: "API reference", body };
});

/** The part of JSON Schema that the API's description uses. */
interface Shape {
  $ref?: string;
  type?: string | string[];
  description?: string;
  enum?: unknown[];
  default?: unknown;
  items?: Shape;
  properties?: Record<string, Shape>;
  required?: string[];
  additionalProperties?: Shape | boolean;
  anyOf?: Shape[];
  oneOf?: Shape[];
  allOf?: Shape[];
}

const shapeAnchor = (name: string): string => `shape-${name}`;

function joined(parts: Child[], separator: string): Child[] {
  return parts.flatMap((part, index) => (index > 0 ? [separator, part] : [part]));
}

function typeOf(shape: Shape): Child {
  const name = shape.$ref?.split("/").at(-1);
  if (name) return <a href={`#${shapeAnchor(name)}`}>{name}</a>;
  if (shape.enum) return shape.enum.map((value) => JSON.stringify(value)).join(" | ");
  const choices = shape.anyOf ?? shape.oneOf;
  if (choices) return joined(choices.map(typeOf), " | ");
  if (shape.allOf) return joined(shape.allOf.filter(isTyped).map(typeOf), " & ");
  if (shape.items) return ["list of ", typeOf(shape.items)];
  const values = shape.additionalProperties;
  if (typeof values === "object" && isTyped(values)) return ["map of ", typeOf(values)];
  return [shape.type ?? "any"].flat().join(" | ");
}

function isTyped({ $ref, type, anyOf, oneOf, allOf }: Shape): boolean {
  return Boolean($ref ?? type ?? anyOf ?? oneOf ?? allOf);
}

/** The unnamed objects in a shape, whose fields have no other place to be shown. */
function objectsIn(shape: Shape): Shape[] {
  if (shape.properties) return [shape];
  const inner = shape.anyOf ?? shape.oneOf ?? shape.allOf ?? (shape.items ? [shape.items] : []);
  return inner.flatMap(objectsIn);
}

const Fields: FC<{ shape: Shape }> = ({ shape }) => (
  <>
    {objectsIn(shape).map(({ properties = {}, required = [] }) => (
      <ul class="shape">
        {Object.entries(properties).map(([name, field]) => (
          <li>
            <code>{required.includes(name) ? name : `${name}?`}</code>{" "}
            <span class="mono muted">
              {typeOf(field)}
              {field.default !== undefined && ` = ${asText(field.default, 0)}`}
            </span>{" "}
            {field.description && <Prose text={field.description} />}
            <Fields shape={field} />
          </li>
        ))}
      </ul>
    ))}
  </>
);

const ShapeView: FC<{ shape: Shape }> = ({ shape }) => (
  <div>
    {shape.description && (
      <p class="muted">
        <Prose text={shape.description} />
      </p>
    )}
    {!shape.properties && <p class="mono">{typeOf(shape)}</p>}
    <Fields shape={shape} />
  </div>
);
