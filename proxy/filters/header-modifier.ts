import type { Header, HeaderFilter } from '../../snapshot/filters.ts';
import type { Headers, RequestHead } from '../http/exchange.ts';
import { withoutHeaders } from '../http/headers.ts';
import type { Filter } from './filter.ts';

/** Header values are bytes, and manifests are UTF-8. HTTP/1.1 would ignore outer spaces, but HTTP/2 forbids them. */
function onTheWire({ name, value }: Header): Headers {
  return [name, Buffer.from(value.replace(/^ +| +$/g, '')).toString('latin1')];
}

function editorOf({ set = [], add = [], remove = [] }: HeaderFilter): (headers: Headers) => Headers {
  const dropped = new Set([...remove, ...set.map(({ name }) => name)]);
  const isDropped = (name: string): boolean => dropped.has(name);
  const added = [...set, ...add].filter(({ name }) => name !== 'host').flatMap(onTheWire);
  return (headers) => withoutHeaders(headers, isDropped).concat(added);
}

export function requestHeaderModifier(spec: HeaderFilter): Filter {
  const edit = editorOf(spec);
  const host = spec.set?.find(({ name }) => name === 'host')?.value;
  const editHead = (head: RequestHead): undefined => {
    head.headers = edit(head.headers);
    head.authority = host ?? head.authority;
  };
  return { onRequest: editHead, preview: editHead, hides: spec.remove };
}

export function responseHeaderModifier(spec: HeaderFilter): Filter {
  return { onResponse: editorOf(spec) };
}
