/** `weight` is how many subjects a drawn subject stands for: 1 over its chance of being drawn. */
export interface Weighted {
  weight?: number;
}

export function weightOf({ weight = 1 }: Weighted): number {
  return weight;
}

/** A group of subjects: their number, and the sums of their weights, also squared and cubed. */
export interface Mass {
  count: number;
  weight: number;
  squares: number;
  cubes: number;
}

/** `count` subjects of one weight. The count need not be whole. */
export function evenMass(count = 0, weight = 1): Mass {
  return {
    count,
    weight: count * weight,
    squares: count * weight ** 2,
    cubes: count * weight ** 3,
  };
}

export function addTo(mass: Mass, weight: number): Mass {
  mass.count += 1;
  mass.weight += weight;
  mass.squares += weight * weight;
  mass.cubes += weight * weight * weight;
  return mass;
}

export function massOf(items: readonly Weighted[]): Mass {
  return items.reduce((mass: Mass, item) => addTo(mass, weightOf(item)), evenMass());
}

export function together(...masses: Mass[]): Mass {
  const total = (part: keyof Mass): number => masses.reduce((sum, mass) => sum + mass[part], 0);
  return {
    count: total("count"),
    weight: total("weight"),
    squares: total("squares"),
    cubes: total("cubes"),
  };
}

/** Kish's effective size: the number of equally weighted subjects that would be as precise. */
export function effectiveSize({ count, weight, squares }: Mass): number {
  const size = count === 0 ? 0 : weight ** 2 / squares;
  return size > count * (1 - 1e-9) ? count : size;
}

/**
 * The expected weight of a subject that the sample missed. It leans to the heaviest weights, since
 * most is missed where fewest were drawn. Kish's size alone does not allow for that.
 */
export function missedWeight({ squares, cubes }: Mass): number {
  return cubes / squares;
}

export function weightedMean<T extends Weighted>(
  items: readonly T[],
  value: (item: T) => number,
): number {
  let [total, weight] = [0, 0];
  for (const item of items) {
    total += weightOf(item) * value(item);
    weight += weightOf(item);
  }
  return total / weight;
}
