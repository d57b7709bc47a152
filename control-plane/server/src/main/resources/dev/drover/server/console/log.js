// The live tail of a job's output.

import {open} from './api.js';
import {pause, whileShown} from './bus.js';
import {h, patch, plain} from './dom.js';
import {bytes} from './format.js';

const TAIL = 256 * 1024;

/** A terminal's escape sequences, carriage returns and bells are dropped, and never obeyed. */
const ESCAPES = /\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|[ -/]*[0-Z\\^-~])|[\r\x07\x00]/g;
const UNFINISHED_ESCAPE = /\x1b(\[[0-?]{0,32})?$/;

export function logView(pageSignal) {
  const text = h('pre.log', {tabindex: 0, 'aria-label': 'Output'});
  const status = h('span');
  let source;
  let reading;
  pageSignal.addEventListener('abort', () => reading?.abort());

  function append(more) {
    if (!more) return;
    const atEnd = text.scrollHeight - text.scrollTop - text.clientHeight < 24;
    if (text.lastChild?.length < 4096) text.lastChild.appendData(more);
    else text.append(more);
    let length = [...text.childNodes].reduce((total, node) => total + node.length, 0);
    while (length - text.firstChild.length > TAIL) {
      length -= text.firstChild.length;
      text.firstChild.remove();
    }
    if (atEnd) text.scrollTop = text.scrollHeight;
  }

  async function read(route, query, signal) {
    let offset = -TAIL;
    let decoder;
    let ended = false;
    while (!ended && !signal.aborted) {
      await whileShown(signal, async attempt => {
        try {
          const response = await open(route, {query: {...query, follow: true, offset}, signal: attempt.signal});
          if (offset < 0) {
            text.replaceChildren();
            decoder = new TextDecoder();
          }
          offset = Number(response.headers.get('Drover-Offset'));
          patch(status, 'Following');
          text.dataset.empty = 'No output yet.';
          const reader = response.body.getReader();
          let held = '';
          let burst = {since: performance.now(), bytes: 0};
          for (let chunk; !(chunk = await reader.read()).done; ) {
            offset += chunk.value.length;
            const raw = held + decoder.decode(chunk.value, {stream: true});
            held = UNFINISHED_ESCAPE.exec(raw)?.[0] ?? '';
            append(plain(raw.slice(0, raw.length - held.length).slice(-TAIL).replace(ESCAPES, '')));
            if (performance.now() - burst.since > 1000) burst = {since: performance.now(), bytes: 0};
            // Output that comes faster than anyone reads is not all fetched: it starts again from the tail.
            if ((burst.bytes += chunk.value.length) > 4 * TAIL) {
              offset = -TAIL;
              return;
            }
          }
          ended = true;
          text.dataset.empty = 'No output.';
          patch(status, offset > TAIL ? `The end of ${bytes(offset)}` : bytes(offset));
        } catch (failure) {
          if (attempt.signal.aborted) return;
          patch(status, failure.status ? failure.message : 'Reconnecting');
          text.dataset.empty = 'The output cannot be fetched.';
          ended = failure.status >= 400 && failure.status < 429;
        }
      });
      if (!ended) await pause(2000, signal);
    }
  }

  /** Starts afresh if the route, the query or the run is not the one that it has. */
  function show(route, query, run) {
    const wanted = JSON.stringify([route, query, run]);
    if (wanted === source || pageSignal.aborted) return;
    source = wanted;
    text.dataset.empty = '';
    reading?.abort();
    reading = new AbortController();
    read(route, query, reading.signal);
  }

  return {text, status, show};
}
