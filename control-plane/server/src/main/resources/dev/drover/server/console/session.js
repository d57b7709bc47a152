// Who is signed in. The token is shared by this browser's tabs, and is never a cookie, so no other site can have it sent.

const KEY = 'drover.login';
const ROLES = ['viewer', 'user', 'operator', 'admin'];

export const session = {login: JSON.parse(localStorage.getItem(KEY)), user: null};

export function keep(login) {
  session.login = login;
  if (login) localStorage.setItem(KEY, JSON.stringify(login));
  else localStorage.removeItem(KEY);
}

// These only decide what is offered. The server decides what is allowed.
export const isAtLeast = role => ROLES.indexOf(session.user?.role) >= ROLES.indexOf(role);
export const mayRead = work => isAtLeast('operator') || work.owner === session.user?.name;
export const mayChange = work => isAtLeast('user') && mayRead(work);

addEventListener('storage', change => change.key === KEY && location.reload());
