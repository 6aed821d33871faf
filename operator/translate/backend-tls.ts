import type { IBackendTLSPolicyValidation } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/BackendTLSPolicyValidation';
import { precedenceKey } from '../../crds/precedence.ts';
import type { BackendTls } from '../../snapshot/types.ts';
import { resolveCaBundle } from './ca-certificates.ts';
import { combine, qualifiedKind, Refusal, resolvedRefs, targetNotFound, trueUnless } from './conditions.ts';
import { joinKey, splitKey, type Model } from './model.ts';
import { ignored, Note, noteConditions, noteUnknownFields, unknownFields } from './notes.ts';
import { GATEWAY_GROUP, type Resources } from './resources.ts';
import type { TlsCandidate, TlsPolicyReport } from './rows.ts';
import { CONTROLLER_NAME, MAX_ANCESTORS, type ObjectKey } from './translation.ts';

const VALIDATION_FIELDS = ['caCertificateRefs', 'wellKnownCACertificates', 'hostname', 'subjectAltNames'];

const SKIP_VERIFY = 'plimsoll.dev/insecure-skip-verify';

function checkValidation(validation: IBackendTLSPolicyValidation, skipsVerify: boolean): Refusal | undefined {
  const { caCertificateRefs = [], wellKnownCACertificates: wellKnown, subjectAltNames = [] } = validation;
  const [field] = unknownFields(validation, VALIDATION_FIELDS);
  if (field !== undefined) {
    return new Refusal('Invalid', `The field ${field} is not enforced; check backends by subjectAltNames.`, [field]);
  }
  if (caCertificateRefs.length > 0 === !!wellKnown) {
    return new Refusal('Invalid', 'Set exactly one of caCertificateRefs and wellKnownCACertificates.');
  }
  if (wellKnown && wellKnown !== 'System') {
    return new Refusal('Invalid', `${wellKnown} is not a known set of CAs; use System.`, ['wellKnownCACertificates']);
  }
  if (skipsVerify && caCertificateRefs.length + subjectAltNames.length > 0) {
    return new Refusal(
      'Invalid',
      `With ${SKIP_VERIFY}, no CA or subjectAltName would be checked; remove one or the other.`,
    );
  }
  const blank = subjectAltNames.findIndex(({ type, hostname, uri }) => !(type === 'URI' ? uri : hostname));
  if (blank < 0) return undefined;
  return new Refusal('Invalid', 'Set hostname for the type Hostname, and uri for URI.', ['subjectAltNames', blank]);
}

function compileTls({ hostname, subjectAltNames = [] }: IBackendTLSPolicyValidation, pem?: string): BackendTls {
  const names = subjectAltNames.map((it) => ({
    type: it.type,
    value: (it.type === 'URI' ? it.uri : it.hostname) ?? '',
  }));
  return { hostname, ...(pem && { caCertificates: pem }), ...(names.length > 0 && { subjectAltNames: names }) };
}

function noteOption([name, value]: [string, string]): Note[] {
  const path = ['options', name];
  if (name !== SKIP_VERIFY)
    return [ignored(`The option ${name} has no effect: Plimsoll has only ${SKIP_VERIFY}.`, path)];
  if (value === 'false') return [];
  if (value !== 'true') return [ignored(`The option ${name} has no effect; set it to "true" or "false".`, path)];
  const message =
    "The backends' certificates are not verified; name their CA in caCertificateRefs, and remove this option.";
  return [new Note('InsecureSkipVerify', message, path)];
}

export function translateTlsPolicy(model: Model, key: string, policy: Resources['BackendTLSPolicy']): void {
  const { metadata, spec, foreignAncestors = 0 } = policy;
  const { validation } = spec;
  const from = { kind: 'BackendTLSPolicy', ...metadata };
  const { caCertificateRefs = [], wellKnownCACertificates } = validation;
  const { pem, unresolved, noValidCa } = resolveCaBundle(model, from, caCertificateRefs, 'InvalidKind');
  const skipsVerify = spec.options?.[SKIP_VERIFY] === 'true';
  const invalid = checkValidation(validation, skipsVerify) ?? (wellKnownCACertificates ? undefined : noValidCa);
  const targets = spec.targetRefs.map(({ group, kind, name, sectionName }) =>
    group === '' && kind === 'Service'
      ? { service: `${metadata.namespace}/${name}`, portName: sectionName }
      : new Refusal('Invalid', `The target ${name} is a ${qualifiedKind(group, kind)}; name a Service instead.`),
  );
  model.tlsPolicyReports.put(key, {
    metadata,
    targets,
    invalid: invalid?.at('spec', 'validation'),
    room: Math.max(0, MAX_ANCESTORS - foreignAncestors),
    unresolved: unresolved.map((refusal) => refusal.at('spec', 'validation')),
    notes: [
      ...noteUnknownFields(spec, ['targetRefs', 'validation', 'options']),
      ...Object.entries(spec.options ?? {}).flatMap(noteOption),
    ].map((note) => note.at('spec')),
  });

  const tls = { ...compileTls(validation, pem), ...(skipsVerify && { insecureSkipVerify: true as const }) };
  const candidate = { key, rank: precedenceKey(metadata), ...(!invalid && { tls }) };
  for (const target of targets) {
    if (target instanceof Refusal) continue;
    model.tlsCandidates.put(target.service, joinKey(key, target.portName ?? ''), {
      ...candidate,
      portName: target.portName,
    });
  }
}

export function chooseTlsPolicies(model: Model, service: string): void {
  const ranked = model.tlsCandidates
    .members(service)
    .toSorted((a, b) => (joinKey(a.rank, a.portName ?? '') < joinKey(b.rank, b.portName ?? '') ? -1 : 1));
  model.tlsWinners.put(
    service,
    ranked.filter((candidate) => ranked.find(({ portName }) => portName === candidate.portName) === candidate),
  );
}

/** A policy for the port outranks one for the whole Service. */
export function tlsPolicyFor(model: Model, service: ObjectKey, port: string): TlsCandidate | undefined {
  const winners = model.tlsWinners.get(service) ?? [];
  return winners.find(({ portName }) => portName === port) ?? winners.find(({ portName }) => portName === undefined);
}

export function indexTlsGateway(model: Model, use: string): void {
  const [gateway, service] = splitKey(use);
  model.tlsGateways.put(service, gateway, gateway);
}

function whyNotApplied(model: Model, key: string, service: ObjectKey, portName?: string): Refusal | undefined {
  const ports = model.services.get(service)?.ports;
  if (!ports) return targetNotFound(service);
  if (portName !== undefined && !ports.some(({ name }) => name === portName)) {
    return new Refusal('TargetNotFound', `Service ${service} has no port named ${portName}; correct sectionName.`);
  }
  const winner = model.tlsWinners.get(service)?.find((candidate) => candidate.portName === portName);
  if (!winner || winner.key === key) return undefined;
  const message = `Service ${service} already uses policy ${winner.key}, which is older or first by name; remove one.`;
  return new Refusal('Conflicted', message);
}

/** The policy still applies to these Gateways. Without it, their traffic would fail or be unencrypted. */
function noteUnlisted(unlisted: readonly ObjectKey[]): Note[] {
  if (unlisted.length === 0) return [];
  const message =
    `A status holds only ${MAX_ANCESTORS} ancestors. These Gateways use the policy too, and their routes' ` +
    `ResolvedRefs conditions show its problems: ${unlisted.join(', ')}.`;
  return [new Note('TooManyAncestors', message, ['spec', 'targetRefs'])];
}

/** Gateway API requires a condition on each Gateway that does not fit in the status. */
export function noteFullPolicies(model: Model, gateway: ObjectKey): Note[] {
  return model.fullPolicies
    .members(gateway)
    .toSorted()
    .map((policy) => {
      const message =
        `BackendTLSPolicy ${policy} applies to this Gateway, but its status already has ${MAX_ANCESTORS} ancestors; ` +
        "see the routes' ResolvedRefs conditions instead.";
      return new Note('TooManyAncestors', message);
    });
}

/** Its ancestors are the Gateways with a route to one of its Services. */
export function reportTlsPolicy(model: Model, key: string, report: TlsPolicyReport): void {
  const { metadata, invalid, unresolved } = report;
  const results = report.targets.map((target) =>
    target instanceof Refusal
      ? { refusal: target, gateways: [] }
      : {
          refusal: whyNotApplied(model, key, target.service, target.portName),
          gateways: model.tlsGateways.members(target.service),
        },
  );
  const gateways = [...new Set(results.flatMap((result) => result.gateways))].toSorted();
  const unlisted = gateways.splice(report.room);
  for (const gateway of unlisted) model.fullPolicies.put(gateway, key, key);
  const notes = [...noteUnlisted(unlisted), ...report.notes];
  const ancestors = gateways.map((gateway) => {
    const [namespace, name] = gateway.split('/');
    const refusals = results.flatMap((it) => (it.gateways.includes(gateway) ? (it.refusal ?? []) : []));
    return {
      ancestorRef: { group: GATEWAY_GROUP, kind: 'Gateway', namespace, name },
      controllerName: CONTROLLER_NAME,
      conditions: [
        trueUnless(metadata, 'Accepted', invalid ?? combine(refusals), 'The Gateway uses TLS to these backends.'),
        resolvedRefs(metadata, combine(unresolved)),
        ...noteConditions(metadata, notes),
      ],
    };
  });
  const ofTargets = results.map(({ refusal }, index) => refusal?.at('spec', 'targetRefs', index));
  model.report('BackendTLSPolicy', key, { ancestors }, [invalid, ...unresolved, ...notes, ...ofTargets]);
}
