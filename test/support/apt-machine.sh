# Builds the packages and repositories of the apt tests, and leaves apt with no others.
rm -rf /etc/apt/sources.list /etc/apt/sources.list.d/* /var/lib/apt/lists/* /etc/apt/apt.conf.d/* \
  /etc/apt/trusted.gpg /etc/apt/trusted.gpg.d/* /var/lib/dpkg/triggers/* /var/lib/apt/extended_states
: >/var/lib/dpkg/status
dpkg --add-architecture s390x
# Every `apt-get update` leaves a line here.
echo 'APT::Update::Pre-Invoke {"echo >>/tmp/refreshes";};' >/etc/apt/apt.conf.d/count

# deb SUITE NAME VERSION [FIELD] [ARCHITECTURE]
deb() {
  root=/tmp/build/$2-$3 pool=/srv/apt/dists/$1/main/binary-all
  mkdir -p "$root/DEBIAN" "$root/etc" $pool
  printf '%s\n' "Package: $2" "Version: $3" "Architecture: ${5:-all}" 'Maintainer: Tests <t@example.org>' \
    ${4:+"$4"} "Description: The $2 package" >"$root/DEBIAN/control"
  echo "$3" >"$root/etc/$2.conf"
  echo "/etc/$2.conf" >"$root/DEBIAN/conffiles"
  [ "$2" != faulty ] || { printf '#!/bin/sh\nexit 3\n' >"$root/DEBIAN/postinst" && chmod +x "$root/DEBIAN/postinst"; }
  file=pool/$2_${3#*:}.deb
  dpkg-deb -Znone --build "$root" /srv/apt/$file >/dev/null
  cat "$root/DEBIAN/control" - >>$pool/Packages <<END
Filename: $file
Size: $(stat -c %s /srv/apt/$file)
SHA256: $(sha256sum </srv/apt/$file | cut -c-64)

END
}

mkdir -p /srv/apt/pool /srv/salt
for version in 1.0-1 1.5-1 2.0-1; do deb stable tool $version; done
deb stable timed 2:1.0-1
deb stable timed 2:1.1-1
deb stable app 1.0 'Recommends: extra'
deb stable extra 1.0
deb stable mailer 1.0 'Provides: mail-agent, extra'
deb stable foreign 1.0 '' s390x
deb stable faulty 1.0
deb backports tool 3.0-1
deb vendor vendored 1.0
deb loose loose 1.0
deb loose loose 1.1

export GNUPGHOME=/tmp/gnupg
mkdir -m 700 $GNUPGHOME
gpg -q --batch --passphrase '' --quick-generate-key vendor@example.org ed25519 sign never
gpg --armor --export >/srv/salt/vendor.asc
for suite in stable backports vendor; do (
  cd /srv/apt/dists/$suite
  index=main/binary-all/Packages
  cat >Release <<END
Suite: $suite
Date: $(date -Ru)
Architectures: all
Components: main
NotAutomatic: $([ $suite = backports ] && echo yes || echo no)
SHA256:
 $(sha256sum <$index | cut -c-64) $(stat -c %s $index) $index
END
) done
gpg -q --clearsign -o /srv/apt/dists/vendor/InRelease /srv/apt/dists/vendor/Release
gpgconf --kill all
printf 'deb [trusted=yes] file:/srv/apt %s main\n' stable backports >/etc/apt/sources.list
cp /srv/apt/pool/loose_1.0.deb /srv/salt/loose
