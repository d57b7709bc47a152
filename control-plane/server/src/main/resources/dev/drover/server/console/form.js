// Forms that create things.

import {h, patch} from './dom.js';
import {link} from './widgets.js';

export const field = (label, control, hint) => h('label.field', h('span', label), control, hint && h('small', hint));

export const input = (name, attributes) => h('input', {name, autocomplete: 'off', spellcheck: 'false', ...attributes});

export const amount = (name, attributes) => input(name, {type: 'number', min: 0, step: 'any', ...attributes});

export const checkbox = (name, label) => h('label.check', h('input', {type: 'checkbox', name}), label);

export const options = names => names.map(name => h('option', {key: name, value: name}, name));

/** An empty field is left out of the spec, so that the server's default holds. */
export const scaled = (text, unit) => (text ? Math.round(Number(text) * unit) : undefined);

export const numeric = text => (text ? Number(text) : undefined);

export const MIB = 1 << 20;

/**
 * `create` gets the values and an idempotency key, and gives the address to go to. The key changes only with the values,
 * so pressing the button again after a failure makes nothing twice.
 */
export function form(page, {verb, back, create}, ...fields) {
  const problem = h('p.problem', {role: 'alert'});
  const button = h('button.action.primary', verb);
  let last = {};
  async function onsubmit(event) {
    event.preventDefault();
    const values = Object.fromEntries([...new FormData(event.target)].filter(([, value]) => value.trim()));
    const text = JSON.stringify(values);
    if (text !== last.text) last = {text, key: crypto.getRandomValues(new Uint32Array(4)).join('-')};
    button.disabled = true;
    patch(problem);
    try {
      const address = await create(values, last.key);
      if (!page.signal.aborted) location.hash = `#/${address}`;
    } catch (failure) {
      patch(problem, failure.message);
    }
    button.disabled = false;
  }
  return h('form.panel.form', {onsubmit}, fields, problem, h('div.buttons', button, link(back, 'Go back')));
}
