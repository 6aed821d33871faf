import { cookieValues, MAX_VALUES } from '../../../proxy/routing/cookies.ts';
import type { Random } from '../random.ts';
import { demand, type Target } from '../target.ts';

/** It overlaps itself, which a search can trip on. */
const NAME = 'sis';
const PIECES = [NAME, `${NAME}=`, 'si', '=', '"', ' ', '\t', ',', '%', '{', '\xe9', 'a'];

function neighbours(random: Random): string {
  return random.repeat(0, 3, () => random.text(PIECES, 0, 5) + random.pick(['; ', ';']));
}

export const cookie: Target = {
  words: [...PIECES, ';', `;${NAME}=`],
  generate: (random) => `${neighbours(random)}${NAME}=${random.text('aZ0-_.', 0, 8)}; ${neighbours(random)}`,
  check(input) {
    const pairs = input.split(';').map((pair) => pair.replace(/^[ \t]+/, ''));
    const expected = pairs
      .filter((pair) => pair.startsWith(`${NAME}=`))
      .map((pair) => pair.slice(NAME.length + 1).trim());
    const values = cookieValues(input, NAME);
    demand(JSON.stringify(values) === JSON.stringify(expected.slice(0, MAX_VALUES)), 'splitting finds other values');
    return values.length > 0;
  },
};
