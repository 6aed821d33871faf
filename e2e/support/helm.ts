import { run } from './command.ts';

export async function helm(...args: string[]) {
  return (await run('helm', args)).stdout.trim();
}
