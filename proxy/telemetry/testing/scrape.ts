/** Each sample of an exposition. */
export function samplesOf(text) {
  return [...text.matchAll(/^(\w+)(?:\{(.*)\})? (\S+)$/gm)].map(([, name, labels = '', value]) => ({
    name,
    labels: Object.fromEntries([...labels.matchAll(/(\w+)="((?:[^"\\]|\\.)*)"/g)].map((pair) => pair.slice(1))),
    value: Number(value),
  }));
}

export const scrape = async (gateway) => samplesOf(await (await gateway.probe('/metrics')).text());

/** The series of one metric that are above 0, by their label values. */
export async function counted(gateway, metric) {
  const samples = (await scrape(gateway)).filter(({ name, value }) => name === `plimsoll_${metric}` && value > 0);
  return Object.fromEntries(samples.map(({ labels, value }) => [Object.values(labels).join(' '), value]));
}
