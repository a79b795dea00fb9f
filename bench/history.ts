/** Whether a long history slows anything down. */
import { LATENCY_MS, MeteredWorld, type Cost } from "./meter.ts";
import { figure, table } from "./table.ts";
import { scene, WORK, type Work } from "./work.ts";

const FINISHED = 10_000;
const RUNS = 5;

const WORKS: Record<string, Work> = {
  reap: WORK.reap,
  "claim N": WORK["claim N"],
  "git fetch": ({ w, clone }) => {
    w.commit("main", { "news.txt": `${w.history.length}\n` });
    return () => clone.tryGit("fetch", "origin");
  },
  push: WORK.push,
};

function measureAfter(finished: number): Promise<Cost[]> {
  return MeteredWorld.with(async (w) => {
    console.error(`${finished} finished issues`);
    const [set, costs] = [await scene(w, 1), [] as Cost[]];
    await set.backlog.finished(finished);
    for (const work of Object.values(WORKS)) costs.push(await w.repeat(() => work(set), LATENCY_MS, RUNS));
    return costs;
  });
}

export async function history(): Promise<string> {
  const costs = [await measureAfter(0), await measureAfter(FINISHED)];
  const rows = Object.keys(WORKS).map((name, row) => {
    const both = (read: (cost: Cost) => number) => costs.map((all) => figure(read(all[row]))).join(" / ");
    return [
      name,
      both((it) => it.requests + it.gitRequests),
      both((it) => it.points),
      both((it) => it.wallMs),
      both((it) => it.simulatorMs),
    ];
  });
  const header = ["Work", "Requests, with git's", "Points", "ms at 100 ms", "of which simulator"];
  return table(`No finished issues / ${figure(FINISHED)}`, header, rows);
}
