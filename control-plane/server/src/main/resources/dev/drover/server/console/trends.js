// @ts-check
// The plots of the queue and of throughput, from what the server has kept of the last hour.
import {chart} from './chart.js';
import {now, number, sum} from './format.js';
import {legend, panel} from './widgets.js';

/** @import {Item} from './types.js' */

const COLUMNS = 60;

/** @param {{colour: string, label: string}[]} series */
const key = series => legend(series.map(({colour, label}) => [colour, label]));

/** @param {Item} trends @param {number} minutes */
export function queueChart(trends, minutes) {
  const to = now();
  const from = to - minutes * 60_000;
  /** @type {Item[]} */
  const depths = trends.queue.map((/** @type {Item} */ depth) => ({...depth, at: Date.parse(depth.at)}));
  // A depth is measured only after a change, and holds until the next.
  const steps = Array.from({length: 12 * COLUMNS + 1}, (unused, at) => from + (at * (to - from)) / (12 * COLUMNS))
    .map(time => ({time, depth: time >= to - 1 ? depths.at(-1) : depths.findLast(depth => depth.at <= time)}));
  const series = [['vm', 'vms', 'VMs waiting'], ['job', 'jobs', 'jobs waiting']].map(([colour, field, label]) =>
    ({colour, label, points: steps.flatMap(({time, depth}) => (depth ? [[time, depth[field]]] : []))}));
  return panel('Queue depth', key(series), chart({series, from, to, column: null, knownSince: depths[0].at}));
}

/** @param {Item} trends @param {number} minutes */
export function throughputChart(trends, minutes) {
  const column = (minutes * 60_000) / COLUMNS;
  const to = Math.ceil(now() / column) * column;
  const from = to - COLUMNS * column;
  const series = [['job', 'jobsSucceeded', 'jobs succeeded'], ['bad', 'jobsFailed', 'failed'], ['vm', 'vmsStarted', 'VMs started']]
    .map(([colour, field, label]) => {
      const points = Array.from({length: COLUMNS}, (unused, at) => [from + at * column, 0]);
      for (const step of trends.throughput) {
        const point = points[Math.floor((Date.parse(step.from) - from) / column)];
        if (point) point[1] += step[field];
      }
      return {colour, points, label: `${number(sum(points, (/** @type {number[]} */ point) => point[1]))} ${label}`};
    });
  return panel(`Throughput per ${column / 1000} s`, key(series), chart({series, from, to, column, knownSince: Date.parse(trends.since)}));
}
