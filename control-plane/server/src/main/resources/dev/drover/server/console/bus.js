// How the parts tell each other things, and wait.
//   event       one of the feed's events
//   gap         events before the next one were skipped
//   connection  the feed has come or gone
//   doubt       a request got no answer
//   changed     this user has changed something
//   left        the page has been
//   lapsed       the token is no longer taken
//   shown, hidden   the tab is

const bus = new EventTarget();

export const tell = (topic, detail) => bus.dispatchEvent(new CustomEvent(topic, {detail}));

export const on = (topic, listener, signal) => bus.addEventListener(topic, told => listener(told.detail), {signal});

/** Waits for the time to pass, the signal to abort, or one of the topics. */
export function pause(millis, signal, ...topics) {
  return new Promise(resolve => {
    const over = new AbortController();
    const timer = setTimeout(end, signal.aborted ? 0 : millis);
    function end() {
      clearTimeout(timer);
      over.abort();
      resolve();
    }
    signal.addEventListener('abort', end, {signal: over.signal});
    topics.forEach(topic => on(topic, end, over.signal));
  });
}

/**
 * Runs a task once the tab is shown, and aborts it if the tab is hidden. A browser opens only six connections to a server,
 * which the streams of forgotten tabs would use up.
 */
export async function whileShown(signal, task) {
  while (document.hidden && !signal.aborted) await pause(60_000, signal, 'shown');
  if (signal.aborted) return;
  const running = new AbortController();
  signal.addEventListener('abort', () => running.abort(), {signal: running.signal});
  on('hidden', () => running.abort(), running.signal);
  try {
    await task(running);
  } finally {
    running.abort();
  }
}

document.addEventListener('visibilitychange', () => tell(document.hidden ? 'hidden' : 'shown'));
