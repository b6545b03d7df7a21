include(GNUInstallDirs)
set(data ${CMAKE_INSTALL_DATADIR}/${PROJECT_NAME})

install(TARGETS rdma-resource-exporter)
install(PROGRAMS deploy/systemd/rdma-process-counters TYPE BIN)
install(FILES deploy/systemd/rdma-resource-exporter.service
              deploy/systemd/rdma-process-counters.service DESTINATION lib/systemd/system)
install(FILES deploy/systemd/sysusers.conf DESTINATION lib/sysusers.d RENAME ${PROJECT_NAME}.conf)
# Installed as an example and not into /etc, so that reinstalling keeps the operator's settings.
install(FILES deploy/systemd/environment deploy/systemd/trace.conf DESTINATION ${data})
install(PROGRAMS deploy/slurm/epilog DESTINATION ${data}/slurm)
install(FILES deploy/man/rdma-resource-exporter.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES deploy/completion/rdma-resource-exporter.bash
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME ${PROJECT_NAME})
install(DIRECTORY deploy/prometheus dashboards/grafana DESTINATION ${data})
install(FILES README.md CHANGELOG.md SECURITY.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
