// The last hour's throughput, counted from the feed, and queue depth, which the server does not keep and so is sampled.

import {get} from './api.js';
import {on, pause} from './bus.js';
import {now} from './format.js';

const HOUR = 3_600_000;
const GRAIN = 5000;
const KEY = 'drover.depths';

/** Counts by outcome, for each grain of time. */
const grains = new Map();
let knownSince = Infinity;
let depths = JSON.parse(sessionStorage.getItem(KEY)) ?? [];

on('gap', skipped => {
  grains.clear();
  knownSince = skipped ? Infinity : 0;
});

on('event', event => {
  const time = Date.parse(event.at);
  if (knownSince === Infinity) knownSince = time;
  // An array has no host, and its members are counted one by one.
  const ended = event.kind === 'job' && event.type === 'ended' && event.host;
  const outcome = ended ? event.state : event.kind === 'vm' && event.type === 'started' && 'booted';
  if (!outcome || time < now() - HOUR) return;
  const grain = time - (time % GRAIN);
  if (!grains.has(grain)) {
    grains.forEach((counts, old) => old < now() - HOUR && grains.delete(old));
    grains.set(grain, {});
  }
  grains.get(grain)[outcome] = (grains.get(grain)[outcome] ?? 0) + 1;
});

export const throughputKnownSince = () => knownSince;

/** As [time, count] for each column, whose length must be whole grains. */
export function throughput(outcome, from, to, column) {
  const points = Array.from({length: (to - from) / column}, (unused, at) => [from + at * column, 0]);
  grains.forEach((counts, time) => {
    if (time >= from && time < to) points[Math.floor((time - from) / column)][1] += counts[outcome] ?? 0;
  });
  return points;
}

/** As [time, jobs, VMs]. */
export const depthsSince = from => depths.filter(([time]) => time >= from);

export async function readScheduler() {
  const scheduler = await get('scheduler');
  depths = [...depthsSince(now() - HOUR).slice(-4000), [now(), scheduler.waitingJobs, scheduler.waitingVms]];
  sessionStorage.setItem(KEY, JSON.stringify(depths));
  return scheduler;
}

/** Goes on whichever page is open, and in a hidden tab. A sample that fails is a gap in the line. */
export async function sampleDepths(signal) {
  while (!signal.aborted) {
    await readScheduler().catch(() => {});
    await pause(10_000, signal);
  }
}
