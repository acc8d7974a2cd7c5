import type { Child, FC } from "hono/jsx";
import { Prose } from "../../components/notices.tsx";
import { asText } from "../../format.ts";

/** The part of JSON Schema that the API's description uses. */
export interface Shape {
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

export const shapeAnchor = (name: string): string => `shape-${name}`;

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

export const ShapeView: FC<{ shape: Shape }> = ({ shape }) => (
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
