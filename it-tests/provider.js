// A real OpenID Connect provider on loopback, for the tests: node provider.js PORT PEOPLE.json REDIRECT_URI...
// Its sign-in page takes any name in the file, which maps each to its claims.
import {readFileSync} from 'node:fs';
import {createServer} from 'node:http';
import Provider from 'oidc-provider';

const [port, people, ...redirects] = process.argv.slice(2);
const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [{client_id: 'drover', client_secret: 'shared secret', redirect_uris: redirects}],
  claims: {openid: ['sub'], profile: ['preferred_username', 'groups']},
  features: {devInteractions: {enabled: false}},
  // So that each sign-in asks who it is.
  cookies: {long: {path: '/never'}},
  findAccount: (context, sub) => ({accountId: sub, claims: () => ({sub, ...JSON.parse(readFileSync(people, 'utf8'))[sub]})}),
});

async function interact(request, response) {
  const asked = new URL(request.url, provider.issuer).searchParams;
  if (!asked.size) {
    response.setHeader('Content-Type', 'text/html');
    return response.end('<form><input name="person"><button>Allow</button><button name="refuse">Refuse</button></form>');
  }
  if (asked.has('refuse')) return provider.interactionFinished(request, response, {error: 'access_denied', error_description: 'not today'});
  const accountId = asked.get('person');
  const grant = new provider.Grant({accountId, clientId: 'drover'});
  grant.addOIDCScope('openid profile');
  return provider.interactionFinished(request, response, {login: {accountId}, consent: {grantId: await grant.save()}});
}

const serve = provider.callback();
createServer((request, response) => (request.url.startsWith('/interaction/') ? interact : serve)(request, response))
  .listen(Number(port), '127.0.0.1', () => console.log('ready'));
process.stdin.on('end', () => process.exit()).resume();
