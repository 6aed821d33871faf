// Generated from charts/plimsoll/files/secret-headers.txt by `npm run generate`. Do not edit.
export const SECRET_HEADER = /authorization|authenticat(e$|ion)|(^|[-_])auth$|cookie|session|token($|[^s])|secret|passw|credential|signature|assertion|jwt|[cx]srf|(api|auth|access|private|subscription|functions)[-_]?key|oidc-data|^dpop$|^sec-websocket-protocol$/i;
