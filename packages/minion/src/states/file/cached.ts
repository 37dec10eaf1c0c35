import { scalarText } from '@brine/common/values/schemas.ts';
import { dict } from '@brine/common/values/value.ts';
import { change, defineState, unchanged, type Applied } from '../../define/define-state.ts';
import { hashFile } from '../../host/files/digest.ts';
import { isRemote, redacted } from '../../host/network/web-address.ts';
import { chooseSource, sourceParameters } from '../../sources/choose.ts';
import { earlierDownload, isCurrent } from '../../sources/download.ts';
import { signatureParameters } from '../../sources/verify.ts';

const { source_hash, source_hash_name, skip_verify, use_etag, verify_ssl } = sourceParameters;

export const cached = defineState({
  summary:
    "Download a file to the minion's cache ahead of the states that use it. The comment gives its path there.",
  args: {
    name: scalarText.describe(
      'The address of the file, such as `https://example.org/tool.tar.gz`.',
    ),
    source_hash,
    source_hash_name,
    skip_verify,
    use_etag,
    verify_ssl,
    ...signatureParameters,
    saltenv: scalarText
      .optional()
      .describe(
        "The environment of the state tree in which a `salt://` address is looked up. Without it, that of the state's SLS.",
      ),
  },
  async plan(args, outer) {
    const { name: address, saltenv = outer.saltenv } = args;
    const context = { ...outer, saltenv };
    const source = await chooseSource(context, { ...args, source: { address }, keep_source: true });
    const earlier = isRemote(address) && earlierDownload(context, address, source.digest);
    const sumOf = (path: string): string => hashFile(path, source.digest?.type ?? 'sha256');
    // Without a digest, only the server knows whether an earlier download is still right.
    const old = earlier && !source.digest ? sumOf(earlier) : null;
    if (!isRemote(address) || (earlier && source.digest)) {
      return unchanged(`File is already cached to ${(await source.fetch()).path}`);
    }
    const comments = { would: `File will be cached: ${redacted(address)}`, did: 'File is cached' };
    const refresh = async (): Promise<Applied> => {
      const { path } = await source.fetch();
      const sum = sumOf(path);
      if (sum === old) return { result: true, comment: `File is already cached to ${path}` };
      return {
        changes: dict({ hash: dict({ old, new: sum }) }),
        comment: `File is cached to ${path}`,
      };
    };
    const predict = async (): Promise<Applied> =>
      earlier && (await isCurrent(context, address, args.verify_ssl))
        ? { result: true, comment: `File is already cached to ${earlier}` }
        : {};
    return change(dict(), { ...comments, predict }, refresh);
  },
});
