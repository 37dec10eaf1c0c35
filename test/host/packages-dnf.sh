# Builds the packages and repositories of packages-dnf.test.ts, and makes the host pass for Red Hat.
printf 'os: Fedora\nos_family: RedHat\nosarch: %s\n' "$(uname -m)" >/etc/brine/grains
printf '[main]\ngpgcheck=1\nskip_if_unavailable=False\n' >/etc/dnf/dnf.conf
# dnf 5 has no such folder.
find /usr/lib/python3/dist-packages/dnf-plugins -name '*.py' ! -name versionlock.py -delete || true
echo 9 >/etc/dnf/vars/releasever
mkdir -p /etc/yum.repos.d /srv/salt

# One spec builds them all, each as a subpackage. A name can have only one version in a spec.
# build REPOSITORY NAME,VERSION[,TAG]...
build() {
  repository=/srv/rpm/$1
  shift
  {
    printf 'Name: all\nVersion: 1\nRelease: 1\nSummary: All\nLicense: MIT\nBuildArch: noarch\n%%description\n'
    for package in "$@"; do
      echo "$package" | { IFS=, read -r name version tag
        printf '%%package -n %s\nVersion: %s\nSummary: The %s package\n%s\n' "$name" "$version" "$name" "$tag"
        printf '%%description -n %s\n%%files -n %s\n%%ghost /etc/%s.conf\n' "$name" "$name" "$name"; }
    done
  } >/tmp/all.spec
  rpmbuild --quiet -bb --define "_rpmdir $repository" /tmp/all.spec
}
build main tool,1.0 'timed,1.0,Epoch: 2' 'app,1.0,Recommends: extra' extra,1.0 'mailer,1.0,Provides: mail-agent'
build main tool,1.5 'timed,1.1,Epoch: 2'
build main tool,2.0
build testing tool,3.0 loose,1.0
for repository in main testing; do createrepo_c --quiet /srv/rpm/$repository; done
cp /srv/rpm/testing/noarch/loose-1.0-1.noarch.rpm /srv/salt/loose.rpm
