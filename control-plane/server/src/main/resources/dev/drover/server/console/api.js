// The REST API.

import {tell} from './bus.js';
import {now, setClock} from './format.js';
import {session} from './session.js';

const PATIENCE = 30_000;
const MOST_PAGES = 40;

/** When a request last succeeded. */
export let answeredAt;

export class Refusal extends Error {
  constructor(status, detail, code) {
    super(detail);
    this.status = status;
    this.code = code;
  }
}

/** A tag for templates, whose values each stay one segment of the path. */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

export function withQuery(address, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== '');
  return given.length ? `${address}?${new URLSearchParams(given)}` : address;
}

/** Gives a successful response, whose body is still to be read. With `quiet`, a refusal does not end the session. */
export async function open(route, {method, query, body, key, signal, quiet, token = session.login?.token} = {}) {
  const response = await fetch(withQuery(`/v1/${route}`, query), {
    method,
    body: body instanceof Blob ? body : body && JSON.stringify(body),
    headers: {Authorization: `Bearer ${token}`, ...(key && {'Idempotency-Key': key})},
    cache: 'no-store',
    signal,
  });
  setClock(Date.parse(response.headers.get('Date')));
  if (response.ok) {
    answeredAt = now();
    return response;
  }
  const problem = await response.json().catch(() => ({}));
  if (response.status === 401 && !quiet && token === session.login?.token) tell('lapsed');
  throw new Refusal(response.status, problem.detail ?? `The server answered ${response.status}.`, problem.code);
}

export async function send(method, route, options) {
  try {
    const response = await open(route, {method, signal: AbortSignal.timeout(PATIENCE), ...options});
    return response.status === 204 ? null : await response.json();
  } catch (failure) {
    if (failure instanceof Refusal) throw failure;
    tell('doubt');
    throw new Refusal(0, `The server did not answer.${method === 'GET' ? '' : ' The change may or may not have been made.'}`);
  }
}

export const get = (route, query) => send('GET', route, {query});

export const post = (route, body, key) => send('POST', route, {body, key});

/** Follows a list's pages until it has the most that is wanted. `next` is there if some were left. */
export async function list(route, query = {}, most = 10_000) {
  const items = [];
  let pages = 0;
  let cursor = query.cursor;
  do {
    const page = await get(route, {...query, limit: most - items.length, cursor});
    items.push(...page.items);
    cursor = page.next;
  } while (cursor && items.length < most && ++pages < MOST_PAGES);
  return {items, next: cursor};
}
