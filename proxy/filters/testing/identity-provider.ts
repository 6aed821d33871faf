import { exportJWK, generateKeyPair, SignJWT } from 'jose';

export const ISSUER = 'https://issuer.example';

export const inSeconds = (seconds) => Math.floor(Date.now() / 1000) + seconds;

/** A key pair, with its public JWK. A claim or header that is `undefined` is left out. */
export async function createSigner(kid, alg = 'ES256') {
  const { publicKey, privateKey } = await generateKeyPair(alg, { extractable: true });
  return {
    publicKey,
    privateKey,
    jwk: { ...(await exportJWK(publicKey)), kid },
    sign: (claims = {}, header = {}) =>
      new SignJWT({ iss: ISSUER, aud: 'api', exp: inSeconds(600), ...claims })
        .setProtectedHeader({ alg, kid, ...header })
        .sign(privateKey),
  };
}

export const keySetOf = (...signers) => JSON.stringify({ keys: signers.map(({ jwk }) => jwk) });
