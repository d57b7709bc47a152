// @ts-check
// A guest's live screen. It connects again by itself, as it must after a migration.
import {path} from './api.js';
import {pause, whileShown} from './bus.js';
import {h, patch} from './dom.js';
import {session} from './session.js';
import {panel} from './widgets.js';

/** @import {Item} from './types.js' */

const NO_VNC = '/console/lib/novnc/core/rfb.js';

/** @param {AbortSignal} pageSignal */
export function screenView(pageSignal) {
  const picture = h('div.screen');
  const status = h('span');
  /** @type {Item | undefined} */
  let viewer;
  /** @type {AbortController | undefined} */
  let showing;
  const element = /** @type {HTMLElement} */ (panel('Screen', [
    status,
    h('button.action', {onclick: () => viewer?.sendCtrlAltDel()}, 'Ctrl-Alt-Del'),
    h('button', {onclick: () => picture.requestFullscreen()}, 'Full screen'),
  ], picture));
  element.hidden = true;
  pageSignal.addEventListener('abort', () => showing?.abort());

  /** Until the connection ends. @param {string} vm @param {AbortSignal} signal */
  async function connect(vm, signal) {
    const {default: Viewer} = await import(NO_VNC);
    if (signal.aborted) return;
    const rfb = new Viewer(picture, `${location.origin.replace('http', 'ws')}/v1/${path`vms/${vm}/vnc`}`,
      {wsProtocols: ['binary', `bearer.${session.login.token}`]});
    const disconnect = () => rfb.disconnect();
    viewer = Object.assign(rfb, {scaleViewport: true, background: 'transparent'});
    rfb.addEventListener('connect', () => patch(status, 'Connected. Click it to type'));
    signal.addEventListener('abort', disconnect);
    await new Promise(resolve => rfb.addEventListener('disconnect', resolve));
    signal.removeEventListener('abort', disconnect);
  }

  /** @param {string} vm @param {AbortSignal} signal */
  async function follow(vm, signal) {
    while (!signal.aborted) {
      patch(status, 'Connecting');
      await whileShown(signal, (/** @type {AbortController} */ attempt) => connect(vm, attempt.signal));
      if (!signal.aborted) patch(status, 'Not connected: its host may not be answering. Trying again');
      await pause(2000, signal);
    }
  }

  /** With no VM, it is hidden. @param {string | false} vm */
  function show(vm) {
    if (element.hidden === !vm || pageSignal.aborted) return;
    element.hidden = !vm;
    showing?.abort();
    showing = new AbortController();
    if (vm) follow(vm, showing.signal);
  }

  return {element, show};
}
