// @ts-check
// A terminal on a guest's serial port.
import {open, path, post} from './api.js';
import {pause, whileShown} from './bus.js';
import {h, patch} from './dom.js';
import {panel} from './widgets.js';

/** @import {Item} from './types.js' */

const XTERM = '/console/lib/xterm/lib/xterm.mjs';
const TAIL_BYTES = 64 * 1024;
const BYTES_A_REQUEST = 1024;
const MOST_UNSENT_BYTES = 64 * 1024;

/** @param {AbortSignal} pageSignal */
export function terminalView(pageSignal) {
  const place = h('div.terminal-place');
  const status = h('span');
  const element = /** @type {HTMLElement} */ (panel('Serial console', status, place));
  element.hidden = true;
  let route = '';
  let run = '';
  let takesInput = false;
  let replaying = false;
  /** @type {number[]} */
  const unsent = [];
  /** @type {AbortController | undefined} */
  let reading;
  /** @type {Promise<Item> | undefined} */
  let made;
  pageSignal.addEventListener('abort', () => {
    reading?.abort();
    made?.then(terminal => terminal.dispose());
  });

  async function make() {
    const {Terminal} = await import(XTERM);
    // A serial port tells a guest nothing of the window's size, so it takes this one for granted.
    const terminal = new Terminal({cols: 80, rows: 24, fontSize: 13, scrollback: 5000, theme: {background: '#0b0e13'}});
    terminal.open(place);
    terminal.onData(type);
    return terminal;
  }

  /** One request at a time, so that keys keep their order. @param {string} text */
  async function type(text) {
    // The terminal answers what a guest asks of it, and must not answer old questions.
    if (!takesInput || replaying) return;
    const bytes = new TextEncoder().encode(text);
    const sending = unsent.length > 0;
    if (unsent.length + bytes.length > MOST_UNSENT_BYTES) {
      patch(status, 'That is too much to paste, so it was not typed');
      return;
    }
    unsent.push(...bytes);
    while (!sending && unsent.length) {
      const part = unsent.slice(0, BYTES_A_REQUEST);
      const sent = await post(`${route}/console-input`, {base64: btoa(String.fromCharCode(...part))})
        .then(() => true, failure => patch(status, `Not typed: ${failure.message}`));
      unsent.splice(0, sent ? part.length : unsent.length);
    }
  }

  /** @param {AbortSignal} signal */
  async function follow(signal) {
    const terminal = await (made ??= make());
    let offset = -TAIL_BYTES;
    let ended = false;

    /** @param {boolean} live @param {AbortSignal} until */
    async function copy(live, until) {
      const response = await open(`${route}/console-log`, /** @type {{}} */ ({query: {follow: live, offset}, signal: until}));
      if (offset < 0) terminal.reset();
      offset = Number(response.headers.get('Drover-Offset'));
      replaying = !live;
      patch(status, takesInput ? 'Click it to type' : 'The guest is not running');
      const reader = /** @type {ReadableStream<Uint8Array>} */ (response.body).getReader();
      for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
        const bytes = chunk.value;
        offset += bytes.length;
        await new Promise(resolve => terminal.write(bytes, resolve));
      }
    }

    while (!ended && !signal.aborted) {
      await whileShown(signal, async (/** @type {AbortController} */ attempt) => {
        try {
          await copy(false, attempt.signal);
          await copy(true, attempt.signal);
          ended = true;
        } catch (failure) {
          if (!attempt.signal.aborted) patch(status, `The output cannot be fetched. ${/** @type {Error} */ (failure).message}`);
        }
      });
      if (!ended) await pause(2000, signal);
    }
  }

  /** With no VM, it is hidden. @param {Item | false} vm @param {boolean} mayType */
  function show(vm, mayType) {
    element.hidden = !vm;
    takesInput = mayType;
    const wanted = JSON.stringify(vm && [vm.attempt, vm.host, vm.startedAt, mayType]);
    if (wanted === run || pageSignal.aborted) return;
    run = wanted;
    reading?.abort();
    reading = new AbortController();
    if (!vm) return;
    route = path`vms/${vm.id}`;
    follow(reading.signal);
  }

  return {element, show};
}
