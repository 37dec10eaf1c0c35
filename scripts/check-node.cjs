// Ends the process, with one line, on a Node that is too old. It must parse on any Node.
var nodeVersion = process.versions.node.split('.').map(Number);
if (nodeVersion[0] < 20 || (nodeVersion[0] === 20 && nodeVersion[1] < 19)) {
  console.error(
    'Brine needs Node 20.19 or later, and ' + process.execPath + ' is ' + process.version + '.',
    "Install a newer Node, or Brine's .deb, .rpm or tarball, which carry their own.",
  );
  process.exit(1);
}
