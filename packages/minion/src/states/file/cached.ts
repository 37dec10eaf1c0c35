import { scalarText } from '@brine/common/values/schemas.ts';
import { dict } from '@brine/common/values/value.ts';
import { change, defineState, unchanged } from '../../api/define-state.ts';
import { hashFile } from '../../host/files/digest.ts';
import { chooseSource, sourceParameters } from '../../sources/choose.ts';
import { isDownloaded, isRemote } from '../../sources/download.ts';
import { redacted } from '../../sources/request.ts';

const { source_hash, source_hash_name, skip_verify, use_etag, verify_ssl } = sourceParameters;

export const cached = defineState({
  summary: "Keep a copy of a source in the minion's cache, for later states to use.",
  args: {
    name: scalarText,
    source_hash,
    source_hash_name,
    skip_verify,
    use_etag,
    verify_ssl,
    saltenv: scalarText.optional(),
  },
  async plan(args, outer) {
    const { name: address, saltenv = outer.saltenv } = args;
    const context = { ...outer, saltenv };
    const source = await chooseSource(context, { ...args, source: { address }, keep_source: true });
    if (!isRemote(address) || isDownloaded(context, address, source.digest)) {
      return unchanged(`File is already cached to ${(await source.fetch()).path}`);
    }
    const comments = { would: `File will be cached: ${redacted(address)}`, did: 'File is cached' };
    return change(dict(), comments, async () => {
      const { path } = await source.fetch();
      const hash = dict({ old: null, new: hashFile(path, source.digest?.type ?? 'sha256') });
      return { changes: dict({ hash }), comment: `File is cached to ${path}` };
    });
  },
});
