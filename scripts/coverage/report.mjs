// Turns the probes, and the byte that says whether each ran, into the text of the reports.

function share(probes) {
  const count = probes.filter(({ ran }) => ran).length;
  const percent = probes.length === 0 ? 100 : (100 * count) / probes.length;
  return `${count}/${probes.length}`.padStart(13) + `${percent.toFixed(1)}%`.padStart(8);
}

/** A row for each folder of a package, and one for all. */
export function summary(probes) {
  const folderOf = ({ file }) => file.split('/').slice(1, 4).toSpliced(1, 1).join('/');
  const row = (name, some) =>
    name.padEnd(28) +
    ['function', 'statement']
      .map((kind) => share(some.filter((one) => one.kind === kind)))
      .join('');
  return [
    `${'functions'.padStart(49)}${'statements'.padStart(21)}`,
    ...[...new Set(probes.map(folderOf))].map((folder) =>
      row(
        folder,
        probes.filter((probe) => folderOf(probe) === folder),
      ),
    ),
    row('all', probes),
  ].join('\n');
}

/** `FILE:LINE: SOURCE` for each of a kind that never ran, unless the function around it did not either. */
export function neverRan(probes, kind, linesOf) {
  const places = probes
    .filter((probe) => probe.kind === kind && !probe.ran && (probes[probe.within]?.ran ?? true))
    .sort((a, b) => a.file.localeCompare(b.file) || a.line - b.line)
    .map(({ file, line }) => `${file}:${line}: ${linesOf(file)[line - 1].trim()}\n`);
  return [...new Set(places)].join('');
}
