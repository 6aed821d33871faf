/** A thread's write buffers put bytes here for `Transport.writeRange`, which needs no view of them. */
export const SEND_BUFFER = Buffer.allocUnsafeSlow(128 * 1024);
