// Follows the cluster's feed, which is also how the console knows whether the server is there.

import {answeredAt, open} from './api.js';
import {on, pause, tell, whileShown} from './bus.js';

/** How far back it reads at the start, or after an absence. */
export const BACKLOG = 5000;

/** The server sends at least a comment every 15 seconds. */
const SILENCE = 25_000;
const LONGEST_RETRY = 5000;

export const connection = {live: false, lostAt: null, cause: null};

function report(live, cause) {
  Object.assign(connection, {live, cause, lostAt: live ? null : (connection.lostAt ?? answeredAt)});
  tell('connection');
}

export async function follow(signal) {
  const place = {position: null};
  let retry = 0;
  while (!signal.aborted) {
    await whileShown(signal, async attempt => {
      try {
        await read(place, attempt, () => (retry = 0));
      } catch (failure) {
        // One break is not an outage: the next attempt is made at once.
        if (retry && !document.hidden && !signal.aborted) report(false, failure.status ? failure.message : null);
      }
    });
    await pause(retry, signal, 'shown');
    retry = Math.min(LONGEST_RETRY, retry * 2 || 250);
  }
}

async function read(place, attempt, served) {
  const {signal} = attempt;
  let watchdog;
  function heard() {
    clearTimeout(watchdog);
    watchdog = setTimeout(() => attempt.abort(), SILENCE);
  }
  heard();
  on('doubt', () => connection.live && attempt.abort(), signal);

  const opening = await (await open('events', {query: {follow: false}, signal})).text();
  const present = Number(/after (\d+)/.exec(opening)[1]);
  // A position beyond the present means that the cluster was restored from a backup.
  if (place.position == null || place.position > present || place.position < present - BACKLOG) {
    place.position = Math.max(0, present - BACKLOG);
    tell('gap', place.position > 0);
  }
  const response = await open('events', {query: {after: place.position}, signal});
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  const began = performance.now();
  report(true);
  for (let rest = ''; ; heard()) {
    const {value, done} = await reader.read().finally(() => performance.now() - began > 1000 && served());
    if (done) throw new Error('the feed ended');
    const lines = (rest + value).split('\n');
    rest = lines.pop();
    for (const line of lines.filter(line => line.startsWith('data: '))) {
      const event = JSON.parse(line.slice('data: '.length));
      place.position = event.position;
      tell('event', event);
    }
  }
}
