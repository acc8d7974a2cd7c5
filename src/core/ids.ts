import { v5, v7 } from "uuid";

const NAMESPACE = "0f0c7a52-3c0b-4d0e-9d55-6a1b5f1f6a11";

/** Sorts by the time that it was made. */
export function newId(): string {
  return v7();
}

/** An id for something known by its name or content. It is the same in every installation. */
export function stableId(name: string): string {
  return v5(name, NAMESPACE);
}

export function timeOfId(id: string): string {
  return new Date(Number.parseInt(id.slice(0, 8) + id.slice(9, 13), 16)).toISOString();
}

/** Sorts before every id made at or after this time, and after every earlier one. */
export function idAtTime(time: string): string {
  const hex = Math.max(0, Date.parse(time)).toString(16).padStart(12, "0");
  return `${hex.slice(0, 8)}-${hex.slice(8)}`;
}

export function now(): string {
  return new Date().toISOString();
}
