/** `weight` is how many subjects this one stands for: 1 over its chance of being drawn. */
export interface Weighted {
  weight?: number;
}

export function weightOf({ weight = 1 }: Weighted): number {
  return weight;
}

/** Some weighted subjects, added up. */
export interface Mass {
  count: number;
  weight: number;
  squares: number;
}

export function emptyMass(): Mass {
  return { count: 0, weight: 0, squares: 0 };
}

export function addTo(mass: Mass, weight: number): Mass {
  mass.count += 1;
  mass.weight += weight;
  mass.squares += weight ** 2;
  return mass;
}

export function massOf(items: readonly Weighted[]): Mass {
  return items.reduce((mass: Mass, item) => addTo(mass, weightOf(item)), emptyMass());
}

export function together(...masses: Mass[]): Mass {
  const total = (part: keyof Mass): number => masses.reduce((sum, mass) => sum + mass[part], 0);
  return { count: total("count"), weight: total("weight"), squares: total("squares") };
}

/** Kish's effective size: how many equally weighted subjects would tell as much. */
export function effectiveSize({ count, weight, squares }: Mass): number {
  const size = count === 0 ? 0 : weight ** 2 / squares;
  return size > count * (1 - 1e-9) ? count : size;
}

export function weightedMean<T extends Weighted>(
  items: readonly T[],
  value: (item: T) => number,
): number {
  return items.reduce((sum, item) => sum + weightOf(item) * value(item), 0) / massOf(items).weight;
}
