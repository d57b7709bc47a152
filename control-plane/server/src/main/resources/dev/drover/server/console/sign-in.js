// @ts-check
// The two ways to get a token: a login link, and the site's identity provider.
import {get, post, send} from './api.js';
import {h, patch} from './dom.js';
import {keep, session} from './session.js';

/** @import {Item} from './types.js' */

const LINK = '#login=';
const BEGUN = 'drover.sign-in';
const redirectUri = `${location.origin}/`;

export const isLoginLink = () => location.hash.startsWith(LINK);

/** Takes the link or the provider's answer that the address holds, if any. Gives the reason if that failed. */
export async function takeFromAddress() {
  try {
    const login = isLoginLink() ? await redeemLink() : location.search ? await finishSignIn() : null;
    if (!login) return null;
    // Or the token that it replaces would stay good, with nobody to sign out of it.
    if (session.login) await send('POST', 'sign-out', {token: session.login.token, quiet: true}).catch(() => null);
    keep(login);
    return null;
  } catch (failure) {
    return /** @type {Error} */ (failure).message;
  }
}

/** @returns {Promise<Item>} */
function redeemLink() {
  const token = location.hash.slice(LINK.length);
  history.replaceState(null, '', '#/');
  return send('POST', 'logins/redeem', {token}).catch(failure => {
    throw [401, 403].includes(failure.status) ? new Error('That link has been used, or has expired.') : failure;
  });
}

/** @returns {Promise<Item>} */
async function finishSignIn() {
  const answer = new URLSearchParams(location.search);
  const begun = JSON.parse(sessionStorage.getItem(BEGUN) ?? 'null');
  sessionStorage.removeItem(BEGUN);
  history.replaceState(null, '', `/${begun?.hash ?? ''}`);
  if (!begun || answer.get('state') !== begun.state) throw new Error('That sign-in was not begun in this tab. Sign in again.');
  if (!answer.has('code')) throw new Error(`The identity provider refused: ${answer.get('error_description') ?? answer.get('error')}.`);
  return send('POST', 'sign-in/finish', {body: {code: answer.get('code'), verifier: begun.verifier, redirectUri}, quiet: true});
}

/** @param {string | null} [why] */
export function signInPanel(why) {
  const problem = h('p.problem', {role: 'alert'}, why);
  const byProvider = h('div.stack');

  async function begin() {
    patch(problem);
    byProvider.toggleAttribute('inert', true);
    try {
      const {url, state, verifier} = await post('sign-in', {redirectUri});
      sessionStorage.setItem(BEGUN, JSON.stringify({state, verifier, hash: location.hash}));
      location.assign(url);
    } catch (failure) {
      patch(problem, /** @type {Error} */ (failure).message);
    }
    byProvider.toggleAttribute('inert', false);
  }

  get('sign-in').then(
    ({issuer}) => issuer && patch(byProvider, h('button.primary', {onclick: begin}, `Sign in with ${new URL(issuer).hostname}`)),
    failure => patch(problem, why ?? failure.message));
  return h('section.panel.sign-in', h('h1', 'Sign in'), problem, byProvider,
    h('p', 'With a shell: run this where you use Drover, and open the link that it prints.'), h('pre', 'drover console'));
}
