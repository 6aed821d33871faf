import { explain, type ExplainContext } from './explain.ts';
import type { Explanation } from './explanation.ts';
import { BadQuestion, type Question } from './question.ts';

export type Answer = { readonly explanation: Explanation } | { readonly status: 400 | 500; readonly error: string };

/** Never throws: a worker that failed would take the replica's traffic with it. */
export async function answer(context: ExplainContext, question: Question, now: number): Promise<Answer> {
  try {
    return { explanation: await explain(context, question, now) };
  } catch (error) {
    return { status: error instanceof BadQuestion ? 400 : 500, error: (error as Error).message };
  }
}
