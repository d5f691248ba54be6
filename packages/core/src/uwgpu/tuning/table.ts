// Tuned configurations, written by µwgpu. To change them, tune again.

export type Value = number | string | boolean;
export type Settings = Readonly<Record<string, Value>>;

/** WebGPU's `adapter.info` is one. */
export interface AdapterInfo {
  readonly vendor?: string;
  readonly architecture?: string;
  readonly device?: string;
  readonly description?: string;
  readonly backend?: string;
}

export interface Entry {
  readonly benchmark: string;
  /** Null for a fallback, which serves the devices that were not tuned. */
  readonly device: string | null;
  readonly adapter: Readonly<Record<"name" | "vendor" | "architecture" | "backend", string>>;
  readonly problem: Settings;
  readonly config: Settings;
  /** What was measured, in the benchmark's unit. */
  readonly value: number;
  /** The tuned devices on which a fallback was not measured. */
  readonly notMeasuredOn: readonly string[];
}

export const ENTRIES: readonly Entry[] = [
  /* entries */
];

/**
 * The entry for an adapter, or its name: that of its model, or else of its architecture, or else
 * the fallback. Among those it has the nearest problem, and words must be equal.
 */
export function lookup(
  benchmark: string,
  adapter: AdapterInfo | string,
  problem: Settings = {},
): Entry | undefined {
  const info = typeof adapter === "string" ? { description: adapter } : adapter;
  let best: { entry: Entry; fit: number; gap: number } | undefined;
  for (const entry of ENTRIES) {
    const fit = entry.benchmark === benchmark ? fitOf(entry, info) : 0;
    const gap = gapBetween(entry.problem, problem);
    if (fit > 0 && gap < Infinity && (!best || (fit - best.fit || best.gap - gap) > 0)) {
      best = { entry, fit, gap };
    }
  }
  return best?.entry;
}

/** Higher is closer; 0 is another device's entry. */
function fitOf({ device, adapter }: Entry, info: AdapterInfo): number {
  const same = (ours: string, theirs = "") =>
    ours !== "" && ours.toLowerCase() === theirs.toLowerCase();
  if (device === null) return 1;
  const backend = same(adapter.backend, info.backend) ? 1 : 0;
  const names = [info.description, info.device];
  if (names.some((name) => same(adapter.name, name) || same(device, name))) return 4 + backend;
  const related = same(adapter.vendor, info.vendor) && same(adapter.architecture, info.architecture);
  return related ? 2 + backend : 0;
}

/** Sizes count by their ratio. */
function gapBetween(tuned: Settings, asked: Settings): number {
  let gap = 0;
  for (const name in tuned) {
    const ours = tuned[name];
    const theirs = asked[name] ?? ours;
    if (typeof ours === "number" && typeof theirs === "number") {
      gap += Math.abs(Math.asinh(ours) - Math.asinh(theirs));
    } else if (ours !== theirs) {
      return Infinity;
    }
  }
  return gap;
}
