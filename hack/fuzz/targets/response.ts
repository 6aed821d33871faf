import { relayResponses, type Relayed } from '../http/codecs.ts';
import { generateResponse, WORDS } from '../http/generate.ts';
import { readWithLlhttp } from '../http/llhttp.ts';
import { itemsOf, sameMessages, type Message } from '../http/message.ts';
import { demandAgreement, demandBoundedBuffer, isStricterThanRfc, relaySteadily } from '../http/oracles.ts';
import { demand, type Target } from '../target.ts';

function finalOf<M extends Message>(messages: readonly M[]): M | undefined {
  return messages.find(({ start }) => Number(start) >= 200);
}

export function responseTo(method: 'GET' | 'HEAD'): Target {
  const relay = (input: string, cuts: readonly number[]): Relayed => relayResponses(method, input, cuts);
  return {
    words: WORDS,
    generate: (random) => generateResponse(random, method),
    check(input, random) {
      const ours = relaySteadily(relay, input, random);
      demandBoundedBuffer(relay, input, random, ({ refused, messages }) => !refused && !finalOf(messages)?.whole);
      if (ours.messages.length === 0) return false;
      const theirs = readWithLlhttp(method, input);
      demandAgreement(ours, theirs);
      const judged = finalOf(theirs.messages);
      if (judged && finalOf(ours.messages)) {
        const codings = itemsOf(judged.raw, 'transfer-encoding').join();
        demand(codings === '' || (codings === 'chunked' && !judged.http10), 'an unknown coding is passed on');
      }
      if (ours.open && !theirs.misled && !isStricterThanRfc(theirs, ours.messages[0]!)) {
        const endedEarlier = finalOf(readWithLlhttp(method, input.slice(0, -1)).messages)?.whole;
        demand(!endedEarlier, 'a connection with surplus bytes is kept');
        demand(!itemsOf(judged!.raw, 'connection').includes('close'), 'a connection that was to close is kept');
      }
      // This also holds a cut response to looking cut.
      const copy = readWithLlhttp(method, ours.sent[0]!);
      demand(!copy.objection && sameMessages(ours.messages, copy.messages), 'the client would read another response');
      return !ours.refused && finalOf(ours.messages) !== undefined;
    },
  };
}
