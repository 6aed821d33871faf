import { expect } from 'chai';
import { describe, it } from 'mocha';
import { excessErrors, healthDifferences } from './differences.ts';
import { SnapshotLag } from './snapshot-lag.ts';

describe('how a replica differs', () => {
  it('has an excess of errors only beyond chance and its share of the requests', () => {
    const first = (...pairs) => {
      const all = pairs.map(([errors, requests]) => ({ errors, requests }));
      return excessErrors(all[0], all);
    };
    expect(first([90, 1000], [5, 1000], [5, 1000])).to.equal('Has 90% of the errors, and 33% of the requests');
    expect(first([10, 10], [0, 10])).to.equal('Has 100% of the errors, and 50% of the requests');
    expect(first([900, 9000], [100, 1000]), 'busier').to.equal(undefined);
    expect(first([10, 1000], [4, 1000]), 'by chance').to.equal(undefined);
    expect(first([5500, 1e6], [4500, 1e6]), 'slightly more').to.equal(undefined);
    expect(first([50, 50], [20, 20]), 'all fail').to.equal(undefined);
    expect(first([50, 50], [0, 0]), 'the only one with traffic').to.equal(undefined);
  });

  it('sees a pod otherwise than most do', () => {
    const differences = (...faults) => {
      const services = (each) => [{ ports: [{ endpoints: [{ name: 'ns/a-0', faults: each }] }] }];
      return [...healthDifferences(faults.map((each, n) => ({ replica: `${n}`, services: services(each) }))).values()];
    };
    const down = ['Unreachable'];
    expect(differences(down, undefined)).to.eql([['Sees ns/a-0 as unreachable'], []]);
    expect(differences(down, undefined, down)).to.eql([[], ['Sees no fault in ns/a-0, though most do'], []]);
    expect(differences(down, ['Failing checks'])).to.eql([[], []]);
  });

  describe('by its snapshot', () => {
    /** Each round is a second later, and has `version:digest` for each replica. */
    function laggards(...rounds) {
      const lag = new SnapshotLag();
      return rounds.map((round, second) => {
        const current = round.split(' ').map((each, n) => {
          const [version, digest] = each.split(':');
          return { state: { replica: `r${n}`, version, digest }, askedAt: second * 1000, receivedAt: second * 1000 };
        });
        return [...lag.laggards(current)].join();
      });
    }

    it('is behind once it has missed an update for a while', () => {
      const rounds = ['9:a 10:b', '9:a 10:b', '9:a 10.2:c', '9:a 10.10:d', '11:d 10.10:d'];
      expect(laggards(...rounds)).to.eql(['', '', '', 'r0,10.10', '']);
    });

    it('is not behind with another version of the same content, or while it keeps up with changes', () => {
      expect(laggards(...Array(5).fill('9:a 10:a')).join('')).to.equal('');
      expect(laggards('1:a 2:b', '2:b 3:c', '3:c 4:d', '4:d 5:e', '5:e 6:f').join('')).to.equal('');
    });
  });
});
