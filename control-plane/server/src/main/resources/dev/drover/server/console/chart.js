// Values over time.

import {h} from './dom.js';
import {clock, number} from './format.js';

const WIDTH = 1000;
const HEIGHT = 100;

/** A line is broken where nothing was sampled for this long. */
const GAP = 150_000;

/**
 * Each series is {colour, label, points: [[time, value]]}. With `column`, a length of time, they are stacked columns and
 * must have the same times. Before `knownSince` the chart is hatched, since no data is not the same as zero.
 */
export function chart({series, from, to, column, knownSince = from, least = 2, unit = 1, format = number}) {
  const heights = column
    ? series[0].points.map((point, at) => series.reduce((total, one) => total + one.points[at][1], 0))
    : series.flatMap(one => one.points.map(([, value]) => value));
  const top = unit * roundUp(Math.max(least, ...heights) / unit);
  const x = time => (WIDTH * Math.max(0, time - from)) / (to - from);
  const y = value => HEIGHT - (HEIGHT * value) / top;
  const label = `${series.map(one => one.label).join(', ')}: at most ${format(Math.max(0, ...heights))}`;
  return h('div.chart',
    h('div.scale', [top, top / 2, 0].map(value => h('span', format(value)))),
    h('div.plot',
      knownSince > from && h('div.unknown', {title: 'Not known', style: {width: `${Math.min(100, x(knownSince) / 10)}%`}}),
      h('svg', {viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: 'none', role: 'img', 'aria-label': label},
        column ? columns(series, column, x, y) : series.map(one => line(one, x, y)))),
    h('div.times', [from, (from + to) / 2, to].map(time => h('span', clock(time)))));
}

function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  // Half of it is a label too, and should be whole.
  const tenths = power >= 10 ? [10, 12, 16, 20, 30, 40, 60, 80, 100] : [10, 20, 40, 60, 80, 100];
  return tenths.map(step => (step * power) / 10).find(top => top >= value);
}

function columns(series, length, x, y) {
  const below = series[0].points.map(() => 0);
  return series.map(({colour, points}) => h(`path.column.${colour}`, {
    d: points.map(([time, value], at) => {
      const base = below[at];
      below[at] += value;
      return value ? `M${x(time + length * 0.1)} ${y(base)}V${y(base + value)}H${x(time + length * 0.9)}V${y(base)}Z` : '';
    }).join(''),
  }));
}

function line({colour, points}, x, y) {
  const runs = [];
  points.forEach((point, at) => (at && point[0] - points[at - 1][0] < GAP ? runs.at(-1).push(point) : runs.push([point])));
  const trace = run => `M${run.map(([time, value]) => `${x(time).toFixed(1)} ${y(value).toFixed(1)}`).join('L')}h0`;
  return [
    h(`path.area.${colour}`, {d: runs.map(run => `${trace(run)}V${HEIGHT}H${x(run[0][0])}Z`).join('')}),
    h(`path.line.${colour}`, {d: runs.map(trace).join('')}),
  ];
}
