import { expect } from 'chai';
import { describe, it } from 'mocha';
import { parseSessionKeys } from './session-keys.ts';

const key = 'k'.repeat(32);
const parse = (text) => parseSessionKeys(text, 'the file').map((secret) => secret.reveal());

describe('parseSessionKeys', () => {
  it('ignores surrounding white space, Windows line ends and a byte-order mark', () => {
    for (const text of [key, `${key}\n`, `\uFEFF ${key}\t\r\n\r\n`]) expect(parse(text)).to.eql([key]);
  });

  it('takes no comment for a key, and no key for a comment', () => {
    expect(parse(`${'#'.repeat(40)}\n#Rotated in January, by the platform team\n# old\n#${key}`)).to.eql([`#${key}`]);
  });

  it('keeps the keys of a file in which all look like comments', () => {
    const passphrases = [
      '# correct horse battery staple, twice',
      '#1 of the keys that our shop has had',
      '#'.repeat(32),
    ];
    for (const passphrase of passphrases) expect(parse(`${passphrase}\r\n`)).to.eql([passphrase]);
    expect(parse(passphrases.join('\n'))).to.eql(passphrases);
    expect(() => parse(`# To do\n${passphrases[0]}`)).to.throw(/holds no session key/);
  });

  it('refuses no key, a short key and too many, without quoting any', () => {
    expect(() => parse(' \n')).to.throw(/^the file holds no session key/);
    expect(() => parse(` ${key.slice(1)} `)).to.throw(/^(?!.*kkk)the file holds a session key of 31 characters/);
    expect(() => parse([1, 2, 3, 4].map((n) => key + n).join('\n'))).to.throw(/at most 3/);
  });
});
