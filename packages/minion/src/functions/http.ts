import type { IncomingMessage } from 'node:http';
import * as z from 'zod';
import { BrineError, messageOf } from '@brine/common/errors/error.ts';
import { loadJson } from '@brine/common/json/load.ts';
import { noEffect, type Arguments } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { textOrBytes } from '@brine/common/text/bytes.ts';
import { str } from '@brine/common/values/repr.ts';
import { flag, mapping, numeric, oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict, type Value } from '@brine/common/values/value.ts';
import { loadYaml } from '@brine/common/yaml/load.ts';
import type { Context } from '../define/context.ts';
import { defineFunction } from '../define/define-function.ts';
import { redacted } from '../host/network/web-address.ts';
import { request } from '../sources/request.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Make HTTP and HTTPS requests from a minion.',
  example: "brine '*' http.query http://localhost:8080/health status=True decode=True",
  guide: 'network.md#http-requests',
};

const MAX_BODY_BYTES = 100 * 2 ** 20;

const parameters = {
  url: scalarText.describe('The `http://` or `https://` address to request.'),
  method: scalarText.default('GET').describe('The HTTP method, such as `POST`, in either case.'),
  params: mapping
    .optional()
    .describe('Names and values to add to the address as its query string.'),
  data: z
    .union([scalarText, mapping])
    .optional()
    .describe(
      "The request's body. A mapping is encoded as a form. The `Content-Type` is that of a form unless a header gives another.",
    ),
  header_dict: mapping.optional().describe('Headers to send, by name.'),
  header_list: oneOrMany(scalarText)
    .default([])
    .describe('More headers, each as `Name: value`. They override those of `header_dict`.'),
  username: scalarText.optional().describe('The user to log in as, by HTTP basic authentication.'),
  password: scalarText.default('').describe('The password that goes with `username`.'),
  decode: flag
    .default(false)
    .describe(
      'Parses a JSON or YAML body, and returns the data as `dict`. Other text is returned as `text`, and XML is an error.',
    ),
  decode_type: z
    .enum(['auto', 'json', 'yaml', 'plain'])
    .default('auto')
    .describe(
      "The format for `decode`. `auto` follows the response's `Content-Type`, and takes JSON if there is none.",
    ),
  status: flag
    .default(false)
    .describe("Also returns the response's status code, as `status`. It is 0 if no response came."),
  headers: flag.default(false).describe("Also returns the response's headers, as `headers`."),
  text: flag.default(false).describe('Also returns the body under the key `text`.'),
  verify_ssl: flag.default(true).describe("Checks the server's certificate."),
  ca_bundle: scalarText
    .optional()
    .describe(
      "The path of a PEM file with the authorities to trust. Unless given, it is the config's `ca_bundle`, or else the system's.",
    ),
  raise_error: flag
    .default(true)
    .describe(
      'For a status of 300 or more, returns only `status` and `error`. False returns such a response like any other.',
    ),
  timeout: numeric
    .default(3600)
    .describe(
      'The seconds that the whole request may take. It also ends if the server is silent for 60 seconds.',
    ),
  backend: noEffect,
};

type Query = Arguments<typeof parameters>;

const pairsOf = (values = new Dict()): [string, string][] =>
  Array.from(values, ([key, value]) => [str(key), str(value)]);

function headersOf(query: Query): Record<string, string> {
  const { header_dict, header_list, username, password, data } = query;
  const listed = header_list.map((line) => line.split(/:\s*(.*)/s));
  const credentials = Buffer.from(`${username}:${password}`).toString('base64');
  return {
    ...(data !== undefined && { 'content-type': 'application/x-www-form-urlencoded' }),
    ...(username !== undefined && { authorization: `Basic ${credentials}` }),
    ...Object.fromEntries(
      [...pairsOf(header_dict), ...listed].map(([name = '', value = '']) => [
        name.toLowerCase(),
        value,
      ]),
    ),
  };
}

async function exchange(args: Query, context: Context): Promise<[IncomingMessage, Buffer]> {
  const { url, data } = args;
  const search = new URLSearchParams(pairsOf(args.params)).toString();
  const address = search ? `${url}${url.includes('?') ? '&' : '?'}${search}` : url;
  const limit = AbortSignal.timeout(Math.ceil(args.timeout * 1000));
  const signal = context.signal ? AbortSignal.any([context.signal, limit]) : limit;
  const response = await request({ ...context, signal }, address, {
    method: args.method.toUpperCase(),
    headers: headersOf(args),
    body: data instanceof Dict ? new URLSearchParams(pairsOf(data)).toString() : data,
    verifySsl: args.verify_ssl,
    caBundle: args.ca_bundle,
  });
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > MAX_BODY_BYTES)
      throw new BrineError(`the answer is over the limit of ${MAX_BODY_BYTES} bytes`);
    chunks.push(chunk);
  }
  return [response, Buffer.concat(chunks)];
}

function decoded(
  { decode_type, url }: Query,
  { headers }: IncomingMessage,
  text: string,
): Value | undefined {
  const type = decode_type === 'auto' ? (headers['content-type'] ?? 'json') : decode_type;
  if (type.includes('xml')) throw new BrineError('Brine does not decode XML');
  if (type.includes('json')) return loadJson(text, redacted(url));
  return type.includes('yaml') ? loadYaml(text, redacted(url)) : undefined;
}

const titleCase = (name: string): string =>
  name.replace(/(^|-)[a-z]/g, (start) => start.toUpperCase());

export const query = defineFunction({
  summary:
    "Make an HTTP or HTTPS request. Returns a mapping with the response's `body`, or with `error` if the request failed.",
  args: parameters,
  effect: 'changes-host',
  probe: 'asks',
  acts: ({ method }) => !/^(GET|HEAD|OPTIONS)$/i.test(method),
  unsteady: true,
  async run(args, context) {
    const answer = await exchange(args, context).catch(messageOf);
    if (typeof answer === 'string')
      return dict({ error: answer, status: args.status ? 0 : undefined });
    const [response, bytes] = answer;
    const { statusCode: status = 0, statusMessage, headers } = response;
    if (status >= 300 && args.raise_error)
      return dict({ status, error: `HTTP ${status}: ${statusMessage}` });
    const body = textOrBytes(bytes);
    const data = args.decode ? decoded(args, response, bytes.toString()) : undefined;
    return dict({
      body,
      status: args.status ? status : undefined,
      headers: args.headers
        ? new Dict(Object.entries(headers).map(([name, value]) => [titleCase(name), String(value)]))
        : undefined,
      dict: data,
      text: args.text || (args.decode && data === undefined) ? body : undefined,
    });
  },
});
