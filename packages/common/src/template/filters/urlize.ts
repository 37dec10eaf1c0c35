import { asInteger, asText } from '../../python/expect.ts';
import { toList } from '../../python/sequences.ts';
import { show } from '../../python/show.ts';
import { define } from '../../python/signature.ts';
import { escapeHtml } from '../../text/html.ts';
import { truthy, type Value } from '../../values/value.ts';

const HOSTS = [
  String.raw`(?:https?://|www\.)(?:[\w%-]+\.)*(?:[a-z]{2,63}|xn--[\w%]{2,59})`,
  String.raw`(?:[\w%-]{2,63}\.)+(?:com|net|int|edu|gov|org|info|mil)`,
  String.raw`https?://(?:\d{1,3}(?:\.\d{1,3}){3}|\[[\da-f:]+\])`,
];
const WEB_ADDRESS = new RegExp(`^(?:${HOSTS.join('|')})(?::\\d{1,5})?(?:[/?#].*)?$`, 'i');
const MAIL_ADDRESS = /^(?:mailto:(\S+@\w[\w.-]*\.\w+)|((?!www\.)[^\s:]+@\w[\w.-]*\.\w+))$/;
const PUNCTUATED = /^((?:\(|&lt;)*)(.*?)((?:[).,]|&gt;)*)$/s;

/** The word without the punctuation around it. A bracket that it opens itself is closed within it. */
function unwrap(word: string): [before: string, address: string, after: string] {
  const [, before = '', ...rest] = PUNCTUATED.exec(word) ?? [];
  let [address = '', after = ''] = rest;
  while (address.split('(').length > address.split(')').length && after.includes(')')) {
    const end = after.indexOf(')') + 1;
    [address, after] = [address + after.slice(0, end), after.slice(end)];
  }
  return [before, address, after];
}

function linkAttributes(nofollow: Value, target: Value, rel: Value): string {
  const given = show(rel ?? '').match(/\S+/g) ?? [];
  const relations = new Set([...given, ...(truthy(nofollow) ? ['nofollow'] : []), 'noopener']);
  const targeted = truthy(target) ? ` target="${escapeHtml(show(target))}"` : '';
  return ` rel="${escapeHtml([...relations].sort().join(' '))}"${targeted}`;
}

export const urlize = define(
  'trim_url_limit? nofollow? target? rel? extra_schemes?',
  (text, limit = null, nofollow = false, target = null, rel = null, schemes = null) => {
    const attributes = linkAttributes(nofollow, target, rel);
    const most = limit === null ? Infinity : asInteger(limit);
    const prefixes = toList(schemes ?? []).map((scheme) => asText(scheme));
    const link = (address: string): string => {
      if (WEB_ADDRESS.test(address)) {
        const href = /^https?:\/\//.test(address) ? address : `https://${address}`;
        const shown = address.length > most ? `${address.slice(0, most)}...` : address;
        return `<a href="${href}"${attributes}>${shown}</a>`;
      }
      if (MAIL_ADDRESS.test(address))
        return address.replace(MAIL_ADDRESS, '<a href="mailto:$1$2">$1$2</a>');
      const isExtra = prefixes.some((prefix) => address !== prefix && address.startsWith(prefix));
      return isExtra ? `<a href="${address}"${attributes}>${address}</a>` : address;
    };
    return escapeHtml(show(text)).replace(/\S+/g, (word) => {
      const [before, address, after] = unwrap(word);
      return before + link(address) + after;
    });
  },
);
