const QUANTITY = /^([+-]?(?:\d+(?:\.\d*)?|\.\d+))(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\d+))?$/;
const DECIMAL_SUFFIXES = ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'];

/** The value of a Kubernetes quantity, such as `10Mi` or `250m`. Returns nothing for other text. */
export function quantityValue(quantity: string | number): number | undefined {
  const [, amount, binary, decimal = '', exponent] = QUANTITY.exec(String(quantity)) ?? [];
  if (amount === undefined) return undefined;
  if (binary) return Number(amount) * 1024 ** ('KMGTPE'.indexOf(binary) + 1);
  return Number(`${amount}e${exponent ?? 3 * (DECIMAL_SUFFIXES.indexOf(decimal) - 3)}`);
}
