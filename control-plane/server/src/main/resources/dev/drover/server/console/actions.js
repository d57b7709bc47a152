// Buttons that change something.

import {post} from './api.js';
import {on, tell} from './bus.js';
import {h, patch} from './dom.js';
import {inTheirWords} from './refusals.js';

/** What cannot be undone. */
const FINAL = ['Cancel', 'Delete', 'Revert', 'Declare off'];

export function notify(text, tone = 'good') {
  const notice = h(`div.notice.${tone}`, h('span', text),
    h('button', {'aria-label': 'Dismiss', onclick: () => notice.remove()}, '×'));
  const notices = document.getElementById('notices');
  notices.append(notice);
  if (notices.children.length > 3) notices.firstChild.remove();
  setTimeout(() => notice.remove(), tone === 'bad' ? 20_000 : 3000);
}

/** It goes with the page that it was opened over. */
export function showDialog(title, ...content) {
  const dialog = document.body.appendChild(document.createElement('dialog'));
  const open = new AbortController();
  dialog.ariaLabel = title;
  patch(dialog, h('h2', title), content);
  dialog.showModal();
  on('left', () => dialog.close(), open.signal);
  dialog.addEventListener('close', () => {
    open.abort();
    dialog.remove();
  });
  return dialog;
}

/** Shows a dialog, and gives the value of the button that closed it. */
export function ask(title, content, ...buttons) {
  const dialog = showDialog(title, content,
    h('div.buttons', buttons.map(([selector, label]) => h(selector, {onclick: () => dialog.close(label)}, label))));
  return new Promise(resolve => dialog.addEventListener('close', () => resolve(dialog.returnValue)));
}

/** The request is a function, or a route to post to. With a warning, it asks first. */
export function action(label, subject, request, warning) {
  async function run() {
    const title = `${label} ${subject}`.trim();
    if (warning && (await ask(`${title}?`, h('p', warning), ['button', 'Go back'], ['button.danger', title])) !== title) return;
    try {
      await (typeof request === 'string' ? post(request) : request());
      notify(`${title}: accepted.`);
    } catch (failure) {
      notify(inTheirWords(failure.message, []), 'bad');
    }
    tell('changed');
  }
  return h(FINAL.includes(label) ? 'button.action.danger' : 'button.action', {key: `${label} ${subject}`, onclick: run}, label);
}
