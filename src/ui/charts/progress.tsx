import type { FC } from "hono/jsx";
import type { Tone } from "../components/notices.tsx";
import { count } from "../format.ts";

/** How much of `total` is finished, as a bar with a stretch for each kind of ending. */
export const Progress: FC<{ total: number; parts: Partial<Record<Tone | "spent", number>> }> = ({
  total,
  parts,
}) => {
  const share = (n: number): string => `${(100 * n) / (total || 1)}%`;
  let done = 0;
  const stretches = Object.entries(parts).map(([tone, n]) => {
    done += n;
    return <rect class={`fill ${tone}`} x={share(done - n)} width={share(n)} height="100%" />;
  });
  return (
    <svg class="progress" role="img" aria-label={`${count(done)} of ${count(total)} finished`}>
      {stretches}
    </svg>
  );
};
