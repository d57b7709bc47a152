// Signs in, and shows the page that the address names.

import {notify} from './actions.js';
import {get, send, withQuery} from './api.js';
import {on, tell} from './bus.js';
import {h, patch} from './dom.js';
import {follow} from './feed.js';
import {live} from './live.js';
import createVms from './pages/create-vms.js';
import host from './pages/host.js';
import hosts from './pages/hosts.js';
import job from './pages/job.js';
import jobs from './pages/jobs.js';
import lockspace from './pages/lockspace.js';
import lockspaces from './pages/lockspaces.js';
import {firewalls, networks} from './pages/networks.js';
import overview from './pages/overview.js';
import {accounts, licences, queues, reservations} from './pages/sharing.js';
import {images, volumes} from './pages/storage.js';
import submitJob from './pages/submit-job.js';
import templates from './pages/templates.js';
import timeline from './pages/timeline.js';
import usage from './pages/usage.js';
import vm from './pages/vm.js';
import vms from './pages/vms.js';
import {keep, session} from './session.js';
import {showShell} from './shell.js';
import {isLoginLink, signInPanel, takeFromAddress} from './sign-in.js';
import {empty, heading, link} from './widgets.js';

const PAGES = new Map(Object.entries({
  '': overview,
  'jobs': jobs, 'jobs/new': submitJob, 'jobs/*': job,
  'vms': vms, 'vms/new': createVms, 'vms/*': vm,
  images, volumes, networks, firewalls, templates,
  'timeline': timeline,
  'hosts': hosts, 'hosts/*': host,
  'lockspaces': lockspaces, 'lockspaces/*': lockspace,
  usage, accounts, queues, reservations, licences,
}));

const main = document.getElementById('page');
let signedIn = new AbortController();
let showing = new AbortController();
let shownAddress;

function notFound(page) {
  page.title('Not found');
  page.root.append(heading('There is no such page'), empty(link('', 'Go to the overview')));
}

/** Names a filter or a choice, which keeps the focus when using it draws the page anew. */
const control = element => element.name || (element.matches('.choice a') && element.text);

function decoded(segment) {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

function leavePage() {
  showing.abort();
  tell('left');
}

function showPage() {
  leavePage();
  showing = new AbortController();
  const {signal} = showing;
  const [place, search] = location.hash.replace(/^#\/?/, '').split('?');
  const address = place.replace(/\/+$/, '');
  const [section, id] = address.split('/').map(decoded);
  const query = Object.fromEntries(new URLSearchParams(search));
  const problem = h('p.problem', {role: 'alert'});
  const root = h('div.stack');
  const focused = address === shownAddress && main.contains(document.activeElement) && control(document.activeElement);
  shownAddress = address;
  main.replaceChildren(problem, root);
  main.ariaBusy = null;
  showShell({section});
  (PAGES.get(address) ?? PAGES.get(`${section}/*`) ?? notFound)({
    root, id, query, signal,
    title: title => signal.aborted || showShell({title}),
    /** This page's address, with some parameters changed. */
    with: changes => withQuery(`#/${address}`, {...query, ...changes}),
    live(concerns, load) {
      main.ariaBusy = 'true';
      live(signal, concerns, load, failure => {
        // The banner speaks for a server that does not answer.
        if (signal.aborted || failure?.status === 0) return;
        main.ariaBusy = null;
        patch(problem, failure?.message);
      });
    },
  });
  const field = [...main.querySelectorAll('[name], .choice a')].find(one => control(one) === focused || one.autofocus);
  (field ?? main).focus({preventScroll: true});
  scrollTo(0, 0);
}

function showSignIn(why) {
  signedIn.abort();
  leavePage();
  session.user = null;
  main.ariaBusy = null;
  showShell({title: 'Sign in'});
  main.replaceChildren(signInPanel(why));
}

async function signOut() {
  try {
    await send('POST', 'sign-out');
  } catch (failure) {
    // Forgetting a token that is still good would only hide it.
    if (failure.status !== 401) return notify(`You are still signed in. ${failure.message}`, 'bad');
  }
  keep(null);
  sessionStorage.clear();
  return showSignIn();
}

async function start() {
  signedIn.abort();
  showing.abort();
  const refused = await takeFromAddress();
  if (!session.login) return showSignIn(refused);
  try {
    session.user = await get('whoami');
  } catch (failure) {
    return showSignIn(refused ?? (failure.status === 401 ? 'Your session has ended.' : `${failure.message} Reload to try again.`));
  }
  if (refused) notify(`${refused} You are still signed in as ${session.user.name}.`, 'bad');
  signedIn = new AbortController();
  follow(signedIn.signal);
  showShell({signOut});
  showPage();
}

on('lapsed', () => {
  keep(null);
  showSignIn('Your session has ended.');
});

// A change of role breaks the feed off, so this is when to look for one.
on('connection', async () => {
  const user = await get('whoami').catch(() => null);
  if (user && session.user && user.role !== session.user.role) {
    session.user = user;
    showPage();
  }
});

addEventListener('hashchange', () => (isLoginLink() || !session.user ? start() : showPage()));
start();
