// `helm test`: two dry runs through the API server, which need the CRD, the certificate and a ready operator.
import { equal, match } from 'node:assert/strict';
import { readFileSync } from 'node:fs';

const account = (file) => readFileSync(`/var/run/secrets/kubernetes.io/serviceaccount/${file}`, 'utf8');
const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = process.env;
const server = `https://${host.includes(':') ? `[${host}]` : host}:${port}`;
const apiVersion = 'gateway.networking.k8s.io/v1alpha2';

async function submit(consistentHash) {
  const url = `${server}/apis/${apiVersion}/namespaces/${account('namespace')}/backendlbpolicies?dryRun=All`;
  const response = await fetch(url, {
    method: 'POST',
    headers: { authorization: `Bearer ${account('token')}`, 'content-type': 'application/json' },
    body: JSON.stringify({
      apiVersion,
      kind: 'BackendLBPolicy',
      metadata: { generateName: 'helm-test-' },
      spec: {
        targetRefs: [{ group: '', kind: 'Service', name: 'helm-test' }],
        loadBalancing: { type: 'ConsistentHash', consistentHash },
      },
    }),
  });
  return { status: response.status, text: await response.text() };
}

const valid = await submit({ keyType: 'SourceIP' });
equal(valid.status, 201, `A valid policy was refused: ${valid.text}`);
const invalid = await submit({ keyType: 'Header' });
match(invalid.text, /denied the request.*headerName/, `The webhook let an invalid policy pass: ${invalid.text}`);
console.log('The webhook admits a valid policy and refuses an invalid one.');
