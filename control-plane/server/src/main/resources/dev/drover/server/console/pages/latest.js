// The last things that happened to work and to hosts, from the feed.

import {on} from '../bus.js';
import {h} from '../dom.js';
import {clock, words} from '../format.js';
import {badge, empty, hostLink, panel, workLink} from '../widgets.js';

const MOST = 11;

/** The steps on the way to these are on the timeline. */
const MILESTONES = ['submitted', 'created', 'started', 'ended', 'requeued', 'preempted', 'migrated', 'deleted'];

const isWork = event => event.kind === 'job' || event.kind === 'vm';

let events = [];

on('gap', () => (events = []));

on('event', event => {
  // An array's member is recorded only when it is placed, under the time at which the array was submitted.
  if (event.type === 'submitted' && event.id.includes('.')) return;
  if (isWork(event) ? MILESTONES.includes(event.type) : event.kind === 'host') events = [event, ...events.slice(0, MOST - 1)];
});

export const latest = () =>
  panel('Latest events', null,
    events.length
      ? h('ul.latest', events.map(event =>
        h('li', {key: event.position, title: event.reason},
          h('small', clock(event.at)),
          h('span.clipped', isWork(event) ? workLink(`${event.kind}/${event.id}`) : hostLink(event.id), ` ${words(event.type)}`,
            isWork(event) && event.host && h('small', ` on ${event.host}`)),
          badge(event.state))))
      : empty('Nothing has happened yet.'));
