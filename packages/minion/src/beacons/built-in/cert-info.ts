import { X509Certificate } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { messageOf } from '@brine/common/errors/error.ts';
import { warnOnce } from '@brine/common/log/log.ts';
import { runChecked } from '@brine/common/process/run.ts';
import { Dict, dict, integer, type Value } from '@brine/common/values/value.ts';
import type { OpenSource } from '../source.ts';

const DAY_MS = 86_400_000;

/** OpenSSL prints the long name of an extension, and an event has the short one. */
const SHORT_NAMES = new Map([
  ['Authority Information Access', 'authorityInfoAccess'],
  ['CT Precertificate SCTs', 'ct_precert_scts'],
  ['Netscape Cert Type', 'nsCertType'],
  ['Netscape Comment', 'nsComment'],
  ['TLS Feature', 'tlsfeature'],
  ['X509v3 Authority Key Identifier', 'authorityKeyIdentifier'],
  ['X509v3 Basic Constraints', 'basicConstraints'],
  ['X509v3 Certificate Policies', 'certificatePolicies'],
  ['X509v3 CRL Distribution Points', 'crlDistributionPoints'],
  ['X509v3 Extended Key Usage', 'extendedKeyUsage'],
  ['X509v3 Issuer Alternative Name', 'issuerAltName'],
  ['X509v3 Key Usage', 'keyUsage'],
  ['X509v3 Name Constraints', 'nameConstraints'],
  ['X509v3 Subject Alternative Name', 'subjectAltName'],
  ['X509v3 Subject Key Identifier', 'subjectKeyIdentifier'],
]);

function extensionsIn(text: string): Dict[] {
  const [, section = ''] = /^ {8}X509v3 extensions:\n(.*?)^ {4}Signature Alg/ms.exec(text) ?? [];
  const parts = section.split(/^ {12}(\S.*): ?(?:critical)?\n/m).slice(1);
  return parts.flatMap((name, at) => {
    if (at % 2 === 1) return [];
    const ext_data = (parts[at + 1] ?? '').replaceAll(/^ {16}/gm, '').trim();
    return dict({ ext_name: SHORT_NAMES.get(name) ?? name, ext_data });
  });
}

function nameFields(key: string, name: object): Record<string, string | Dict> {
  const parts = Object.entries(name).flatMap(([part, values]: [string, unknown]) =>
    [values].flat().map((value): [string, string] => [part, String(value)]),
  );
  const text = parts.map(([part, value]) => `${part}="${value}"`).join();
  return { [key]: text, [`${key}_dict`]: new Dict(parts) };
}

function timeFields(key: string, time: string): Record<string, string> {
  const text = new Date(time).toISOString().replace('T', ' ').replace('.000', '');
  return { [`${key}_raw`]: text.replaceAll(/[-: ]/g, ''), [key]: text };
}

/** As in Salt, a number of over 64 bits arrives as text. */
function serialOf({ serialNumber }: X509Certificate): Value {
  const size = BigInt(`0x${serialNumber.replace('-', '')}`);
  const serial = serialNumber.startsWith('-') ? -size : size;
  return size < 2n ** 64n ? integer(serial) : String(serial);
}

/** Node does not tell a certificate's version, algorithm or extensions, so `openssl` is asked. */
async function describe(certificate: X509Certificate): Promise<Dict> {
  const stdin = certificate.toString();
  const text = await runChecked(['openssl', 'x509', '-noout', '-text'], { stdin });
  const { issuer, subject } = certificate.toLegacyObject();
  return dict({
    ...nameFields('issuer', issuer),
    ...timeFields('notAfter', certificate.validTo),
    ...timeFields('notBefore', certificate.validFrom),
    serial_number: serialOf(certificate),
    signature_algorithm: /Signature Algorithm: (\S+)/.exec(text)?.[1] ?? null,
    ...nameFields('subject', subject),
    version: Number(/Version: (\d)/.exec(text)?.[1] ?? 1) - 1,
    extensions: extensionsIn(text),
  });
}

export const open: OpenSource<'cert_info'> = ({ files, notify_days }, { log }) => {
  const described = new Map<string, { fingerprint: string; fields: Dict }>();

  async function read(path: string): Promise<X509Certificate | undefined> {
    try {
      return new X509Certificate(await readFile(path));
    } catch (error) {
      warnOnce(log, `the cert_info beacon cannot read ${path}: ${messageOf(error)}`);
      return undefined;
    }
  }

  async function poll(): Promise<Dict[]> {
    const certificates: Dict[] = [];
    for (const [path, { notify_days: days = notify_days }] of files) {
      const certificate = await read(path);
      if (!certificate) continue;
      const leftMs = Date.parse(certificate.validTo) - Date.now();
      if (days >= 0 && Math.floor(leftMs / DAY_MS) > days) continue;
      const { fingerprint256: fingerprint } = certificate;
      const known = described.get(path);
      const fields =
        known?.fingerprint === fingerprint ? known.fields : await describe(certificate);
      described.set(path, { fingerprint, fields });
      certificates.push(new Dict([['cert_path', path], ...fields, ['has_expired', leftMs < 0]]));
    }
    return certificates.length > 0 ? [dict({ certificates })] : [];
  }
  return { poll, samples: true };
};
