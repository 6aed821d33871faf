import type { default as Express, NextFunction, Request, Response, Router } from 'express';
import type { Answer } from '../explain/answer.ts';
import { BadQuestion, parseQuestion, type Asked, type Question } from '../explain/question.ts';
import { explanationText } from '../explain/text.ts';

/** The parser's own message for bad JSON quotes the body, which may hold a credential. */
function refuse(error: Error & { type?: string }, _request: Request, response: Response, next: NextFunction): void {
  if (error instanceof BadQuestion) response.status(400).json({ error: error.message });
  else if (error.type === 'entity.parse.failed') response.status(400).json({ error: 'the body is no JSON object' });
  else if (error.type) response.status(400).json({ error: error.message });
  else next(error);
}

export function explainRoutes(
  express: typeof Express,
  ask: (question: Question, asked: Asked) => Promise<Answer>,
): Router {
  const respond = async (request: Request, response: Response): Promise<void> => {
    const answer = await ask(parseQuestion(request.body), request.body);
    response.set('x-content-type-options', 'nosniff');
    if ('error' in answer) response.status(answer.status).json({ error: answer.error });
    else if (request.accepts('json', 'text') === 'text')
      response.type('text').send(explanationText(answer.explanation));
    else response.json(answer.explanation);
  };
  return express.Router().post('/explain', express.json({ limit: '256kb' }), respond, refuse);
}
