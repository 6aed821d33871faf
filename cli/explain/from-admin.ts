import type { Explanation } from '../../proxy/explain/explanation.ts';
import { BadQuestion, type Asked } from '../../proxy/explain/question.ts';
import { askAdmin, type AdminPort } from '../replicas/admin-request.ts';

export async function explainFromAdmin(asked: Asked, admin: AdminPort): Promise<Explanation> {
  const { status, body } = await askAdmin(admin, 'explain', asked);
  const answer = body as (Partial<Explanation> & { error?: string }) | undefined;
  // A proxy of 0.3.0 lists no filters.
  if (status === 200 && answer?.outcomes) return { ...(answer as Explanation), filters: answer.filters ?? [] };
  if (status === 400 && answer?.error) throw new BadQuestion(answer.error);
  throw new Error(answer?.error ?? `it answered ${status} with no explanation; is it the admin port?`);
}
