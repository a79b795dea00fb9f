/** Every command and Action, at the usual size and at ten times that. */
import { LATENCY_MS, MeteredWorld, type Cost } from "./meter.ts";
import { figure, table } from "./table.ts";
import { scene, WORK, type Work } from "./work.ts";

const SCALES = [1, 10];
const RUNS = 3;

type Measured = { quick: Cost; slow: Cost };

async function measureAt(scale: number, works: [string, Work][]): Promise<Measured[]> {
  return MeteredWorld.with(async (w) => {
    const [set, measured] = [await scene(w, scale), [] as Measured[]];
    for (const [name, work] of works) {
      console.error(`${name}, x${scale}`);
      const quick = await w.repeat(() => work(set), 0, RUNS);
      measured.push({ quick, slow: await w.measure(await work(set), LATENCY_MS) });
    }
    return measured;
  });
}

const COLUMNS: Record<string, (measured: Measured) => string> = {
  Requests: ({ slow }) => figure(slow.requests) + (slow.gitRequests ? `+${slow.gitRequests}` : ""),
  Points: ({ slow }) => figure(slow.points),
  "Round trips": ({ slow }) => figure(slow.roundTrips),
  "ms at 0 ms": ({ quick }) => figure(quick.wallMs),
  "of which simulator": ({ quick }) => figure(quick.simulatorMs),
  "ms at 100 ms": ({ slow }) => figure(slow.wallMs),
  "Peak MB": ({ quick }) => figure(quick.peakMb),
};

/** With `only`, the rows whose names start with one of those words. */
export async function commands(only: string[]): Promise<string> {
  const works = Object.entries(WORK).filter(
    ([name]) => only.length === 0 || only.some((word) => name.startsWith(word)),
  );
  const bySize: Measured[][] = [];
  for (const scale of SCALES) bySize.push(await measureAt(scale, works));
  const rows = works.map(([name], row) => [
    name,
    ...Object.values(COLUMNS).map((show) => [...new Set(bySize.map((measured) => show(measured[row])))].join(" / ")),
  ]);
  return table("Every command and Action: usual size / ten times that", ["Work", ...Object.keys(COLUMNS)], rows);
}
