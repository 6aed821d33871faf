import { Refusal, trueUnless } from './conditions.ts';
import { supportedFeatures } from './features.ts';
import type { Model } from './model.ts';
import type { Resources } from './resources.ts';
import { supportedVersion, takesSupportedFeatures } from './supported-version.ts';
import { CONTROLLER_NAME } from './translation.ts';

export function translateGatewayClass(model: Model, key: string, { metadata, spec }: Resources['GatewayClass']): void {
  if (spec.controllerName !== CONTROLLER_NAME) return;
  const refusal =
    spec.parametersRef &&
    new Refusal(
      'InvalidParameters',
      'A class takes its settings from Helm values; remove spec.parametersRef. A Gateway can name GatewayParameters.',
    );
  model.classes.put(key, { accepted: !refusal });
  const conditions = [
    trueUnless(metadata, 'Accepted', refusal, 'Plimsoll serves the Gateways of this class.'),
    supportedVersion(model, metadata),
  ];
  const features = takesSupportedFeatures(model) && { supportedFeatures: supportedFeatures(model) };
  model.report('GatewayClass', key, { conditions, ...features }, [refusal?.at('spec', 'parametersRef')]);
}
