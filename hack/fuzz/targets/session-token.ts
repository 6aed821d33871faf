import { Keyring } from '../../../proxy/sessions/keyring.ts';
import { FOREVER, SessionKey, type Session } from '../../../proxy/sessions/token.ts';
import { Secret } from '../../../snapshot/secret.ts';
import { Random } from '../random.ts';
import { demand, type Target } from '../target.ts';

const SERVICE = 'shop/orders';
const SECRETS = ['a', 'b'].map((letter) => new Secret(letter.repeat(64)));
const keyring = new Keyring(SECRETS);

function sessions(count: number, seed: number): Session[] {
  const random = new Random(seed);
  const time = (): number => random.pick([0, FOREVER, random.below(FOREVER), random.below(FOREVER)]);
  const endpointId = (): string => random.text('0123456789abcdef', 20, 20);
  return Array.from({ length: count }, () => ({ endpointId: endpointId(), createdAt: time(), freshUntil: time() }));
}

/** Each Service has other sessions, so that its tokens differ even if its name should count for nothing. */
function sealed(secret: Secret, service: string): [string, Session][] {
  const key = new SessionKey(secret);
  return sessions(256, service.length).map((session) => [key.seal(session, service), session]);
}

/** All that were ever issued, so any other that opens is forged. */
const ISSUED = new Map(SECRETS.flatMap((secret) => sealed(secret, SERVICE)));
const GENUINE = [...ISSUED.keys()];
const FOREIGN = [...sealed(new Secret('c'.repeat(64)), SERVICE), ...sealed(SECRETS[0]!, 'shop/order')].map(
  ([token]) => token,
);

function token(random: Random): string {
  const genuine = random.pick(GENUINE);
  if (random.flaw()) return random.pick(FOREIGN);
  // Base64 has other spellings of the same bytes.
  if (random.flaw()) return random.pick([`${genuine}=`, genuine.replace('-', '+'), genuine.replace('_', '/')]);
  const at = random.below(genuine.length);
  return random.flaw() ? genuine.slice(0, at) + random.pick(GENUINE).slice(at) : genuine;
}

export const sessionToken: Target = {
  words: ['.', '=', '+', '/', ' ', 'A', '-', '_', '\0'],
  generate: (random) => token(random) + (random.oneIn(4) ? random.repeat(1, 2, () => `.${token(random)}`) : ''),
  check(input) {
    const opened = keyring.open(input, SERVICE);
    if (!opened) return false;
    const isOpened = (issued: Session | undefined): boolean =>
      issued?.endpointId === opened.endpointId &&
      issued.createdAt === opened.createdAt &&
      issued.freshUntil === opened.freshUntil;
    demand(
      input.split('.').some((part) => isOpened(ISSUED.get(part))),
      'an altered or foreign token opens',
    );
    demand(keyring.open(input, 'shop/carts') === undefined, "it opens as another Service's");
    return true;
  },
};
