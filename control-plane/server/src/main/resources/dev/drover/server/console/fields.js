// @ts-check
// A form's fields: their controls, and what is typed in them.
import {list} from './api.js';
import {h} from './dom.js';
import * as values from './values.js';

/** @import {Item} from './types.js' */

/**
 * @typedef {object} Field
 * @property {string} name the API's, with a dot for a field inside another
 * @property {string} label
 * @property {keyof typeof KINDS} [kind] plain text by default
 * @property {string} [hint]
 * @property {boolean} [required]
 * @property {string[] | (() => Promise<string[]>)} [choices]
 * @property {string} [usual] what holds if it is left empty
 */

/** @typedef {{read: (text: string) => unknown, show?: (value: any) => string, type?: string, rows?: number}} Kind */

/** @param {string[]} items */
const inLines = items => items.join('\n');

/** @satisfies {Record<string, Kind>} */
const KINDS = {
  text: {read: String},
  whole: {read: values.whole},
  decimal: {read: values.decimal},
  size: {read: values.size, show: values.exactSize},
  duration: {read: values.duration, show: values.exactDuration},
  names: {read: values.names, show: (/** @type {string[]} */ items) => items.join(', ')},
  lines: {read: values.lines, show: inLines, rows: 4},
  keys: {read: values.sshKeys, show: inLines, rows: 3},
  script: {read: String, rows: 10},
  time: {read: values.time, type: 'datetime-local'},
  flag: {read: Boolean, type: 'checkbox'},
  file: {read: String, type: 'file'},
};

/** @type {(field: Field) => Kind} */
const kindOf = field => KINDS[field.kind ?? 'text'];

/** For `choices`: the names in a collection. @type {(route: string, wanted?: (item: Item) => boolean) => () => Promise<string[]>} */
export const namesIn = (route, wanted = () => true) => async () =>
  [...new Set((await list(route)).items.filter(wanted).map(item => String(item.name)))];

/** What the controls show of an object. @type {(fields: Field[], item: Item) => Record<string, string>} */
export const textsOf = (fields, item) => Object.fromEntries(fields.map(field => {
  const value = field.name.split('.').reduce((inside, name) => inside?.[name], item);
  return [field.name, value == null || /** @type {unknown} */ (value) === false ? '' : (kindOf(field).show ?? String)(value)];
}));

/** @param {Field} field @param {string} text @returns {Element} */
export function control(field, text) {
  const {name, label, hint, required, choices, usual} = field;
  const {type, rows} = kindOf(field);
  if (type === 'checkbox') return h('label.check', h('input', {type, name, checked: Boolean(text)}), label);
  const element = /** @type {HTMLInputElement} */ (h(choices ? 'select' : rows ? 'textarea' : 'input',
    {name, type, rows, required, placeholder: usual, autocomplete: 'off', spellcheck: 'false'}));

  /** @param {string[]} known */
  function offer(known) {
    const chosen = element.value || text;
    element.replaceChildren(...[...new Set([...(required && known.length ? [] : ['']), ...known, ...(chosen ? [chosen] : [])])]
      .map(one => h('option', {value: one, selected: one === chosen}, one || (usual ?? 'none'))));
  }

  if (typeof choices === 'function') {
    offer([]);
    choices().then(offer, failure => element.after(h('small.problem', failure.message)));
  } else if (choices) {
    offer(choices);
  } else if (type !== 'file') {
    element.value = text;
  }
  return h('label.field', h('span', label), element, hint && h('small', hint));
}

/**
 * The object that the fields describe. An empty field is left out, so that the server's default holds, or is set to `empty`.
 * @param {Field[]} fields @param {HTMLFormElement} form @param {null} [empty] @returns {Item}
 */
export function read(fields, form, empty) {
  const given = new FormData(form);
  /** @type {Item} */
  const item = {};
  for (const field of fields) {
    const entry = given.get(field.name) ?? '';
    const value = entry instanceof File ? (entry.name ? entry : empty) : (readText(field, entry) ?? empty);
    const [outer, inner] = field.name.split('.');
    if (value !== undefined) item[outer] = inner ? {...item[outer], [inner]: value} : value;
  }
  return item;
}

/** @param {Field} field @param {string} text */
function readText(field, text) {
  try {
    if (!text.trim() && field.required) throw new Error('It is empty. Fill it in.');
    return text.trim() ? kindOf(field).read(field.kind === 'script' ? text.replaceAll('\r\n', '\n') : text.trim()) : undefined;
  } catch (failure) {
    throw new Error(`${field.label}: ${/** @type {Error} */ (failure).message}`, {cause: failure});
  }
}
