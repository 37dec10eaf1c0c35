import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { fields, flag, scalarText } from '@brine/common/values/schemas.ts';
import { absolutePath } from '../host/parameters.ts';
import { request } from '../sources/request.ts';
import { jsonText } from './json-text.ts';
import { defineSink } from './sink.ts';

const ADDRESS = 'expected an http:// or https:// address';

export const http = defineSink({
  prefixes: ['returner.http'],
  settings: {
    url: z.url({ protocol: /^https?$/, error: ADDRESS }),
    headers: fields(z.record(z.string(), scalarText, 'expected a mapping')).default({}),
    verify_ssl: flag.default(true),
    ca_bundle: absolutePath.optional(),
  },
  async write(items, { url, headers, verify_ssl, ca_bundle }, context, use) {
    const all = items.map(({ data }) => data);
    // A webhook's path is its secret, so messages name the server alone.
    const server = new URL(url).origin;
    for (const body of use === 'returner' ? all : [all]) {
      const response = await request(context, url, {
        method: 'POST',
        headers: { 'content-type': 'application/json', ...headers },
        body: jsonText(body),
        verifySsl: verify_ssl,
        caBundle: ca_bundle,
        // A redirect can turn a POST into a GET, whose success would lose the data.
        followRedirects: false,
        label: server,
      });
      response.destroy();
      const { statusCode = 0 } = response;
      if (statusCode < 200 || statusCode > 299)
        throw new BrineError(`${server} answered HTTP ${statusCode}`);
    }
  },
});
