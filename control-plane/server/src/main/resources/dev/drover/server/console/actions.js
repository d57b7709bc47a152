// Buttons that change something.

import {post} from './api.js';
import {tell} from './bus.js';
import {h} from './dom.js';

/** What cannot be undone. */
const FINAL = ['Cancel', 'Delete'];

export function notify(text, tone = 'good') {
  const notice = h(`div.notice.${tone}`, h('span', text),
    h('button', {'aria-label': 'Dismiss', onclick: () => notice.remove()}, '×'));
  const notices = document.getElementById('notices');
  notices.append(notice);
  if (notices.children.length > 3) notices.firstChild.remove();
  setTimeout(() => notice.remove(), tone === 'bad' ? 20_000 : 3000);
}

/** Shows a dialog, and gives the value of the button that closed it. */
export function ask(title, content, ...buttons) {
  const dialog = h('dialog', {'aria-label': title}, h('h2', title), content,
    h('div.buttons', buttons.map(([selector, label]) => h(selector, {onclick: () => dialog.close(label)}, label))));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise(resolve => dialog.addEventListener('close', () => {
    dialog.remove();
    resolve(dialog.returnValue);
  }));
}

/** Posts to the route. With a warning, it asks first. */
export function action(label, subject, route, warning) {
  async function run() {
    const title = `${label} ${subject}`.trim();
    if (warning && (await ask(`${title}?`, h('p', warning), ['button', 'Go back'], ['button.danger', title])) !== title) return;
    try {
      await post(route);
      notify(`${title}: accepted.`);
    } catch (failure) {
      notify(failure.message, 'bad');
    }
    tell('changed');
  }
  return h(FINAL.includes(label) ? 'button.action.danger' : 'button.action', {key: route, onclick: run}, label);
}
