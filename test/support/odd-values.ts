// Values that parsers trip over, and ways to put them into input that is otherwise sound.
import * as fc from "fast-check";

export const ODD_TEXTS = [
  ...["", " ", "\0", "a\0b", "\ud800", "a\udfff", "__proto__", "constructor", "toString"],
  ...[
    "%",
    "%zz",
    "%ff",
    "%00",
    "@",
    "a@",
    "@@1",
    "a@draft",
    "a@1.2.3.4",
    "../..",
    "'\"`;--",
    "$.[",
  ],
  ...["{{x}}", "[", '{"a":', "null", "NaN", "-1", "1e999", "9".repeat(30), "0.5", "İ😀\u202e"],
  ...["0000-01-01", "9999-12-31T23:59:59-23:59", "2026-02-30", "x".repeat(300), "é".repeat(1500)],
];

export const ODD_VALUES = [
  ...ODD_TEXTS,
  ...[null, true, 0, -1, 0.5, 1e308, -1e308, 2 ** 53, [], [null], [[]], [{}], ["\0"], {}],
  ...ODD_TEXTS.slice(0, 9).map((name) => Object.fromEntries([[name, name]])),
  JSON.parse('{"__proto__": {"polluted": true}, "toString": 1, "valueOf": 1}'),
];

export function pathsIn(value) {
  if (typeof value !== "object" || value === null) return [[]];
  const inner = Object.entries(value).flatMap(([name, item]) =>
    pathsIn(item).map((path) => [name, ...path]),
  );
  return [[], ...inner];
}

export function replaced(value, [name, ...rest], odd) {
  if (name === undefined) return odd;
  const copy = Array.isArray(value) ? [...value] : { ...value };
  copy[name] = replaced(copy[name], rest, odd);
  return copy;
}

/** The sound value with one to three of its parts replaced. */
export function damaged(sound) {
  const change = fc.tuple(fc.constantFrom(...pathsIn(sound)), fc.constantFrom(...ODD_VALUES));
  return fc
    .array(change, { minLength: 1, maxLength: 3 })
    .map((changes) => changes.reduce((value, [path, odd]) => replaced(value, path, odd), sound));
}
