import { isAlias, isCollection, isNode, isPair, isScalar, type Node } from 'yaml';
import type { Path } from '../../crds/validate.ts';
import { MAX_ALIASED_VALUES, MAX_DEPTH } from './limits.ts';
import { OverLimit, tooDeep, Unparsable } from './syntax.ts';

/** Where a value is written (for a field, its name), and where its parts are. It is all that is kept of a syntax tree. */
export type Outline = number | { readonly at: number; readonly parts: Record<string, Outline> };

/** The offset of a field, or of the nearest thing around it that is written down. */
export function offsetOf(outline: Outline, [step, ...rest]: Path): number {
  if (typeof outline === 'number') return outline;
  const part = step !== undefined && Object.hasOwn(outline.parts, step) ? outline.parts[step] : undefined;
  return part === undefined ? outline.at : offsetOf(part, rest);
}

function startOf(node: unknown, otherwise: number): number {
  return (isNode(node) ? node.range?.[0] : undefined) ?? otherwise;
}

/**
 * Outlines the documents of one file, and puts each alias's target in its place. The library's own checks of aliases
 * and of repeated fields take quadratic time, and its alias count misses lists that are empty.
 */
export class Outliner {
  readonly #anchors = new Map<string, Node>();
  #aliasedValues = 0;

  outline(root: unknown): Outline {
    this.#anchors.clear();
    return this.#visit(this.#resolve(root, [], false), startOf(root, 0), [], false);
  }

  #resolve(node: unknown, ancestors: readonly unknown[], isCopy: boolean): unknown {
    if (!isAlias(node)) {
      if (!isCopy && isNode(node) && node.anchor) this.#anchors.set(node.anchor, node);
      return node;
    }
    const target = this.#anchors.get(node.source);
    if (target && !ancestors.includes(target)) return target;
    const problem = target ? 'an alias is inside its own anchor' : 'an alias has no anchor before it in its document';
    throw new Unparsable(startOf(node, 0), `${problem}; a value that starts with * must be in quotes`);
  }

  #visit(node: unknown, at: number, ancestors: unknown[], isCopy: boolean): Outline {
    if (isCopy && ++this.#aliasedValues > MAX_ALIASED_VALUES) {
      throw new OverLimit(at, `aliases stand for more than ${MAX_ALIASED_VALUES} values; write some out`);
    }
    if (!isCollection(node)) return at;
    if (ancestors.push(node) > MAX_DEPTH) throw tooDeep(at);
    const parts: Record<string, Outline> = {};
    for (const [index, item] of node.items.entries()) {
      const [written, mark] = isPair(item) ? [item.value, item.key] : [item, item];
      const offset = startOf(mark, at);
      let name = String(index);
      if (isPair(item)) {
        const key = this.#resolve(item.key, ancestors, isCopy);
        if (!isScalar(key)) throw new Unparsable(offset, 'a list or map stands for a name; is this a template?');
        [item.key, name] = [key, key.source ?? ''];
        if (name !== '<<' && Object.hasOwn(parts, name)) {
          throw new Unparsable(offset, 'this field is given twice; remove one, or put --- between two objects');
        }
      }
      const value = this.#resolve(written, ancestors, isCopy);
      if (isPair(item)) item.value = value;
      else node.items[index] = value;
      parts[name] = this.#visit(value, offset, ancestors, isCopy || value !== written);
    }
    ancestors.pop();
    return { at, parts };
  }
}
