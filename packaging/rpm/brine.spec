# The files are staged, and must reach the package as they are: Node's can then be checked by its hash.
%global __os_install_post %{nil}
%global debug_package %{nil}
%global _build_id_links none
%global __provides_exclude_from ^/usr/lib/brine/

Name: brine
Version: @VERSION@
Release: 1
Summary: Master/minion configuration management that runs Salt's trees
# rpmbuild insists on this field. /usr/share/doc/brine/copyright has the licences of what is bundled.
License: NOASSERTION
Packager: @MAINTAINER@
Requires: /usr/bin/find /usr/bin/flock
Requires(post): /usr/sbin/useradd
Recommends: iproute util-linux

%description
A master renders pillar and publishes jobs. Minions report their grains, run
functions and apply states. This package has both, and starts neither until
it is enabled.

It carries its own Node.js (@NODE@), apart from any other on the host.

%install
cp -a "%{staged}/." "%{buildroot}"

%post
/usr/lib/brine/add-user

%posttrans
/usr/lib/brine/restart-daemons

%preun
# A script that fails here would make the package impossible to remove.
if [ "$1" = 0 ] && command -v systemctl >/dev/null; then
  [ ! -d /run/systemd/system ] || systemctl stop brine-minion.service brine-master.service || :
  systemctl --no-reload disable brine-minion.service brine-master.service || :
fi

%postun
if [ "$1" = 0 ]; then
  # rpm has put edited configs aside, where a later install would not read them.
  for file in /etc/brine/master /etc/brine/minion; do
    [ -e $file ] || [ ! -e $file.rpmsave ] || mv $file.rpmsave $file || :
  done
  [ ! -d /run/systemd/system ] || systemctl daemon-reload || :
fi

%files
%defattr(-,root,root,-)
%dir /etc/brine
%verify(not group) %dir /etc/brine/master.d
%dir /etc/brine/minion.d
%verify(not group) %config(noreplace) /etc/brine/master
%config(noreplace) /etc/brine/minion
%config(noreplace) /etc/logrotate.d/brine
/usr/bin/*
/usr/lib/brine
/usr/lib/systemd/system/*
/usr/share/bash-completion/completions/*
/usr/share/zsh/site-functions/*
%doc /usr/share/man/man1/*
%dir /usr/share/doc/brine
%license /usr/share/doc/brine/copyright
%doc /usr/share/doc/brine/*.md
%doc /usr/share/doc/brine/docs
%doc /usr/share/doc/brine/examples
