# Packs files that scripts/release has built and staged. It uses no distribution's macros, since one
# package serves them all.
%global __os_install_post %{nil}
%global _build_id_links none
%global _binary_payload w6.xzdio
%global _buildhost localhost
%global use_source_date_epoch_as_buildtime 1
%global clamp_mtime_to_source_date_epoch 1

Name: rdma-resource-exporter
Version: %{exporter_version}
Release: 1
Summary: Prometheus exporter for RDMA resources
License: Unspecified
Group: System/Monitoring
Packager: The rdma-resource-exporter project <root@localhost>
Requires(post): systemd
Recommends: libibverbs
Suggests: iproute

%description
Serves the use and limits of RDMA adapters by device, process, job and pod,
and their hardware counters. Includes alerting rules and Grafana dashboards.

%prep

%build

%install
cp -a %{staged}/. %{buildroot}

%post
systemd-sysusers %{name}.conf
if [ "$1" -eq 1 ]; then
  systemctl --no-reload preset %{name}.service >/dev/null 2>&1 || :
fi
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload || :
  systemctl try-restart %{name}.service || :
fi

%preun
if [ "$1" -eq 0 ]; then
  units="%{name}.service rdma-process-counters.service"
  if [ -d /run/systemd/system ]; then systemctl stop $units || :; fi
  systemctl --no-reload disable $units >/dev/null 2>&1 || :
fi

%postun
if [ "$1" -eq 0 ] && [ -d /run/systemd/system ]; then
  systemctl daemon-reload || :
  rm -rf /run/%{name}
fi

%files
%config(noreplace) /etc/default/%{name}
/usr/bin/%{name}
/usr/bin/rdma-process-counters
/usr/lib/systemd/system/*.service
/usr/lib/sysusers.d/%{name}.conf
/usr/share/%{name}
/usr/share/bash-completion/completions/%{name}
%dir /usr/share/doc/%{name}
%doc /usr/share/doc/%{name}/*.md
%doc /usr/share/doc/%{name}/docs
%doc /usr/share/doc/%{name}/sbom.cdx.json
%license /usr/share/doc/%{name}/THIRD-PARTY-NOTICES.txt
%doc /usr/share/man/man1/%{name}.1.gz

%changelog
* %{changed} The rdma-resource-exporter project <root@localhost> - %{version}-1
- See CHANGELOG.md.
