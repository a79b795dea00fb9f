/** What the parts of a soak share: the world, its dice, its calendar, and the tally of what was injected. */
import { createHash } from "node:crypto";
import type { World } from "../support/world.ts";
import { MINUTE } from "./conditions.ts";

/** Each roll depends on the seed and its own name alone, so one issue's fate does not shift with another's timing. */
export class Dice {
  private readonly rolled = new Map<string, number>();

  constructor(private readonly seed: number) {}

  /** From 0 up to 1, and the same every time. */
  fixed(name: string): number {
    return createHash("sha256").update(`${this.seed} ${name}`).digest().readUInt32BE() / 2 ** 32;
  }

  /** The next of a series. */
  roll(name: string): number {
    const count = this.rolled.get(name) ?? 0;
    this.rolled.set(name, count + 1);
    return this.fixed(`${name} ${count}`);
  }

  chance(name: string, probability: number): boolean {
    return this.roll(name) < probability;
  }

  between(name: string, least: number, most: number): number {
    return least + Math.floor(this.roll(name) * (most - least + 1));
  }

  pick<T>(name: string, items: readonly T[]): T {
    return items[this.between(name, 0, items.length - 1)];
  }

  /** One of the keys, each with its probability, or none for what is left. */
  among<K extends string>(name: string, probabilities: Record<K, number>): K | undefined {
    let left = this.roll(name);
    return (Object.keys(probabilities) as K[]).find((key) => (left -= probabilities[key]) < 0);
  }
}

export class Scene {
  /** While this is false, nothing new is injected. */
  stormy = true;
  readonly injected: Record<string, number> = {};
  /** Faults of the product that no invariant covers, such as a panic. */
  readonly crashes: string[] = [];
  private calendar: { at: number; action: () => void }[] = [];

  constructor(
    readonly world: World,
    readonly dice: Dice,
  ) {}

  get now(): number {
    return this.world.sim.hub.now();
  }

  get hasPlans(): boolean {
    return this.calendar.length > 0;
  }

  count(fault: string): void {
    this.injected[fault] = (this.injected[fault] ?? 0) + 1;
  }

  /** Whether to inject `fault` now. It is counted if so. */
  strikes(fault: string, probability: number): boolean {
    const strikes = this.stormy && this.dice.chance(fault, probability);
    if (strikes) this.count(fault);
    return strikes;
  }

  /** Does something once the simulated clock has moved on by this much. */
  after(minutes: number, action: () => void): void {
    this.calendar.push({ at: this.now + minutes * MINUTE, action });
  }

  wait(minutes: number): Promise<void> {
    return new Promise((resolve) => this.after(minutes, resolve));
  }

  advance(minutes: number): void {
    this.world.advance(minutes * 60);
    const { now } = this;
    const due = this.calendar.filter(({ at }) => at <= now);
    this.calendar = this.calendar.filter(({ at }) => at > now);
    for (const { action } of due) action();
  }

  /** Adds to the history something that GitHub cannot see. */
  note(type: string, actor: string, details: Record<string, unknown> = {}): void {
    const { hub } = this.world.sim;
    hub.record(type, this.world.repo, hub.account(actor), details);
  }

  watchForCrash(who: string, { stderr, signal }: { stderr: string; signal: string | null }): void {
    const crashed = /panicked at|RuntimeError/.test(stderr) || (signal && signal !== "SIGKILL");
    if (crashed) this.crashes.push(`${who} crashed (${signal}): ${stderr.slice(-500)}`);
  }
}
