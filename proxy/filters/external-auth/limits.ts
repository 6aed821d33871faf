/** From the start of the call to the end of the auth service's response. */
export const AUTH_TIMEOUT_MS = 5000;
/** Of the auth service's response body. A longer denial is passed on without its body. A longer gRPC message fails. */
export const MAX_AUTH_BODY_BYTES = 256 * 1024;
