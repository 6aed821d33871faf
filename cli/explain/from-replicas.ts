import { setTimeout as sleep } from 'node:timers/promises';
import type { Explanation } from '../../proxy/explain/explanation.ts';
import { BadQuestion, type Asked } from '../../proxy/explain/question.ts';
import type { AdminPort } from '../replicas/admin-request.ts';
import { combine } from './combine.ts';
import { explainFromAdmin } from './from-admin.ts';

/** How long the others have, once one replica has answered. */
const STRAGGLER_MS = 3000;

function failureOf(errors: ReadonlyMap<string, Error>): Error {
  const all = [...errors.values()];
  if (all.every(({ message }) => message === all[0]!.message)) return all[0]!;
  const each = [...errors].map(([name, { message }]) => `${name}: ${message}`);
  return all.find((error) => error instanceof BadQuestion) ?? new Error(each.join('; '));
}

/** Asks all at once. Throws only if none explains. An `Error` in place of a port says why that replica is not asked. */
export async function explainFromReplicas(
  asked: Asked,
  ports: ReadonlyMap<string, AdminPort | Error>,
): Promise<Explanation> {
  let onAnswer = (): void => {};
  const tooLate = new Promise<void>((resolve) => (onAnswer = resolve))
    .then(() => sleep(STRAGGLER_MS, undefined, { ref: false }))
    .then(() => new Error(`no answer within ${STRAGGLER_MS / 1000} s of the first replica's`));
  const ask = async (port: AdminPort): Promise<Explanation | Error> => {
    const answer = await explainFromAdmin(asked, port).catch((error: Error) => error);
    if (!(answer instanceof Error) || answer instanceof BadQuestion) onAnswer();
    return answer;
  };
  const answers = new Map(
    await Promise.all(
      [...ports].map(
        async ([name, port]) =>
          [name, port instanceof Error ? port : await Promise.race([ask(port), tooLate])] as const,
      ),
    ),
  );
  if ([...answers.values()].every((answer) => answer instanceof Error)) throw failureOf(answers as Map<string, Error>);
  return combine(answers);
}
