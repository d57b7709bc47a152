// @ts-check
// Forms: one that fills a page and keeps its draft, and one in a dialog.
import {notify, showDialog} from './actions.js';
import {post} from './api.js';
import {tell} from './bus.js';
import {h, patch} from './dom.js';
import {control, read, textsOf} from './fields.js';
import {inTheirWords} from './refusals.js';
import {isAtLeast, session} from './session.js';
import {empty, heading, link} from './widgets.js';

/** @import {Field} from './fields.js' */
/** @import {Item, Page} from './types.js' */

const AFRESH = 'To make others, clear the form.';

const randomKey = () => crypto.getRandomValues(new Uint32Array(4)).join('-');

/**
 * Creates things so that none is made twice, however often it is tried and whatever is changed between the tries.
 * @typedef {{made: number, key: string}} Progress
 * @param {Progress} progress @param {string} route @param {Item[]} specs @returns {Promise<Item | undefined>} the last
 */
export async function createEach(progress, route, specs) {
  if (progress.made >= specs.length) throw new Error(`An earlier try made ${progress.made}, so none is left to make. ${AFRESH}`);
  let last;
  while (progress.made < specs.length) {
    try {
      last = await post(route, specs[progress.made], progress.key);
    } catch (caught) {
      const failure = /** @type {Error & {status: number, code?: string}} */ (caught);
      // That code says that a try whose answer was lost did make it.
      if (failure.code !== 'idempotency-key-reused') {
        if (failure.status >= 400 && failure.status < 429 && failure.status !== 401) progress.key = randomKey();
        if (progress.made) failure.message += ` ${progress.made} of ${specs.length} were made. Trying again makes only the rest.`;
        throw failure;
      }
    }
    Object.assign(progress, {made: progress.made + 1, key: randomKey()});
  }
  return last;
}

/**
 * @param {Field[]} fields @param {Record<string, string>} texts @param {Element[]} buttons the first of which submits
 * @param {(form: HTMLFormElement) => Promise<void>} submit
 */
function form(fields, texts, buttons, submit) {
  const problem = h('p.problem', {role: 'alert'});
  const element = /** @type {HTMLFormElement} */ (h('form.form', {onsubmit},
    fields.map(field => control(field, texts[field.name] ?? '')), problem, h('div.buttons', buttons)));

  /** @param {Event} event */
  async function onsubmit(event) {
    event.preventDefault();
    patch(problem);
    buttons[0].toggleAttribute('disabled', true);
    await submit(element).catch(failure => patch(problem, inTheirWords(failure.message, fields)));
    buttons[0].toggleAttribute('disabled', false);
  }

  return element;
}

/**
 * What is typed is kept for this tab and this user until it has been sent. `create` gives the address to go to, if it is done.
 * @param {Page} page
 * @param {{title: string, verb: string, back: string, fields: Field[], create: (given: Item, progress: Progress) => Promise<string | null>}} about
 */
export function pageForm(page, {title, verb, back, fields, create}) {
  page.title(title);
  if (!isAtLeast('user')) {
    page.root.append(heading(title), empty('A viewer can only look. Ask an admin for the user role.'));
    return null;
  }
  const place = `drover.draft ${/** @type {Item | null} */ (session.user)?.name} ${back}`;
  /** @type {{texts: Record<string, string>, progress: Progress}} */
  const draft = JSON.parse(sessionStorage.getItem(place) ?? 'null') ?? {texts: {}, progress: {made: 0, key: randomKey()}};
  const texts = {...draft.texts, ...textsOf(fields.filter(({name}) => page.query[name]), page.query)};

  const buttons = [h('button.action.primary', verb), link(back, 'Go back'), h('button.apart', {type: 'button', onclick: clear}, 'Clear the form')];
  const element = form(fields, texts, buttons, async sent => {
    keep();
    const address = await create(read(fields, sent), draft.progress).finally(keep);
    if (address === null) return;
    sessionStorage.removeItem(place);
    if (!page.signal.aborted) location.hash = `#/${address}`;
  });

  function keep() {
    draft.texts = Object.fromEntries([...new FormData(element)].flatMap(([name, text]) => (typeof text === 'string' ? [[name, text]] : [])));
    sessionStorage.setItem(place, JSON.stringify(draft));
  }

  function clear() {
    sessionStorage.removeItem(place);
    location.reload();
  }

  if (draft.progress.made) element.prepend(h('p.warnings', `An earlier try made some of these, so this makes only the rest. ${AFRESH}`));
  element.addEventListener('input', keep);
  element.classList.add('panel');
  element.querySelector('[name]')?.toggleAttribute('autofocus');
  page.root.append(heading(title), element);
  return element;
}

/**
 * A button that opens a form. For one that starts from `present` values, a field that is emptied is sent as null.
 * @param {string} label
 * @param {{subject?: string, warning?: string, fields: Field[], present?: Item, send: (given: Item, key: string) => Promise<unknown>}} about
 */
export function formButton(label, {subject = '', warning, fields, present, send}) {
  const title = `${label} ${subject}`.trim();

  function open() {
    let last = {text: '', key: ''};
    const buttons = [h('button.action.primary', label), h('button', {type: 'button', onclick: () => dialog.close()}, 'Go back')];
    const dialog = showDialog(title, warning && h('p', warning), form(fields, textsOf(fields, present ?? {}), buttons, async sent => {
      const given = read(fields, sent, present && null);
      if (JSON.stringify(given) !== last.text) last = {text: JSON.stringify(given), key: randomKey()};
      await send(given, last.key).finally(() => tell('changed'));
      dialog.close();
      notify(`${title}: accepted.`);
    }));
  }

  return h('button.action', {key: title, onclick: open}, label);
}
