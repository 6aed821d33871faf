// The backend that runs in the tests' pods; echo.ts deploys and steers it.
//
// Port 8080 describes each request in JSON. These request headers change the reply:
//   x-echo-hold       wait until released
//   x-echo-delay-ms   wait this long
//   x-echo-status     use this status
import { createServer } from 'node:http';

const { POD: pod, SERVICE: service, DRAIN_SECONDS } = process.env;
const stats = { requests: 0, inFlight: 0, peak: 0 };
const held = [];
let ready = true;
let stopping = false;

const echo = createServer({ keepAliveTimeout: 600_000 }, (request, response) => {
  const { url, headers } = request;
  stats.requests++;
  stats.peak = Math.max(stats.peak, ++stats.inFlight);

  // Counted out before the reply leaves, so that the peak never exceeds what a proxy had in flight.
  let counted = true;
  const countOut = () => {
    if (counted) stats.inFlight--;
    counted = false;
  };
  response.on('close', countOut);

  const reply = () => {
    countOut();
    if (stopping) response.setHeader('connection', 'close');
    response.statusCode = Number(headers['x-echo-status'] ?? 200);
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ pod, service, url, headers }));
  };
  request.resume().on('end', () => {
    if ('x-echo-hold' in headers) held.push(reply);
    else if ('x-echo-delay-ms' in headers) setTimeout(reply, Number(headers['x-echo-delay-ms']));
    else reply();
  });
});

const commands = {
  '/release': () => held.splice(0).forEach((reply) => reply()),
  '/reset': () => Object.assign(stats, { requests: 0, peak: stats.inFlight }),
  '/leave': leave,
};

const control = createServer((request, response) => {
  commands[request.url]?.();
  response.statusCode = request.url === '/probe' && !ready ? 503 : 200;
  response.end(JSON.stringify(stats));
});

echo.listen(8080, () => control.listen(8081));

// As a good application does: serve on for a while, then fail the readiness probe and leave once requests have ceased.
function leave() {
  ready = false;
  let seen = stats.requests;
  setInterval(() => {
    if (stats.requests === seen) echo.close(() => process.exit());
    seen = stats.requests;
  }, 1500);
}

process.on('SIGTERM', () => {
  stopping = true;
  setTimeout(leave, DRAIN_SECONDS * 1000);
});
