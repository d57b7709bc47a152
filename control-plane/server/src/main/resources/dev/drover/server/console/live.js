// Keeps a page fresh without troubling the server.

import {on, pause, tell, whileShown} from './bus.js';
import {connection} from './feed.js';

const LEAST_REST = 1000;

/** Loads and ages change with no event. */
const IDLE = 4000;

/**
 * Runs `load` now, and again after events that concern it. However many come, one load runs at a time, and is followed by
 * a rest of four times its length, so a busy or a slow server is asked less.
 */
export async function live(signal, concerns, load, onOutcome) {
  const topic = `stale ${Math.random()}`;
  let stale;
  function spoil() {
    if (!stale) tell(topic);
    stale = true;
  }
  on('event', event => concerns(event) && spoil(), signal);
  ['connection', 'changed', 'shown'].forEach(other => on(other, spoil, signal));

  while (!signal.aborted) {
    let took = 0;
    await whileShown(signal, async () => {
      stale = false;
      if (connection.lostAt) return;
      const began = performance.now();
      await load().then(() => onOutcome(null), onOutcome);
      took = performance.now() - began;
    });
    await pause(Math.max(LEAST_REST, 4 * took), signal, 'changed');
    if (!stale) await pause(Math.max(IDLE, 16 * took), signal, topic);
  }
}
